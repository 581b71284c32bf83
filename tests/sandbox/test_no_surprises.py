"""What code is told, and what it finds, where silence would give a wrong answer."""

from pathlib import Path

import pytest

from harness import write_csv, write_workbook

WITH_TOTAL = [["item", "amount"], ["a", 10], ["b", 20], ["c", 30], ["Total", 60]]


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir()
    write_csv(folder / "costs.csv", WITH_TOTAL)
    write_csv(folder / "ages.csv", [["name", "age"], ["a", 30], ["b", None], ["c", 70]])
    write_workbook(folder / "book.xlsx", {"Notes": [["text"], ["x"]], "Costs": [["Report"], [], *WITH_TOTAL]})
    return folder


@pytest.fixture
def ask(connect, data):
    """Run pieces of code in turn on one server, and give the last reply."""

    async def ask(*pieces, **arguments):
        async with connect(data_dirs=(data,)) as mcp:
            return [await mcp.call("run_pandas_code_tool", code=code, **arguments) for code in pieces][-1]

    return ask


async def test_rows_that_df_leaves_out_are_said(ask):
    reply = await ask("df.amount.sum()", file_path="costs.csv")
    assert reply["content"] == [60]
    assert "costs.csv: Set aside row 5" in reply["warnings"][0]


@pytest.mark.parametrize(
    ("read", "said"),
    [
        ("pd.read_csv('costs.csv', sep=',')", "row 5 must be left out"),
        ("pd.read_csv('costs.csv', dtype={'item': str})", "totals in row 5"),
        ("pd.read_excel('book.xlsx', 'Costs', header=2)", "totals in row 7"),
    ],
)
async def test_a_total_that_pandas_takes_for_data_is_said(ask, read, said):
    reply = await ask(f"{read}.amount.sum()")
    assert reply["content"] == [120]
    assert said in reply["warnings"][0]


async def test_a_total_that_the_code_skips_is_not(ask):
    reply = await ask("pd.read_excel('book.xlsx', 'Costs', header=2, skipfooter=1).amount.sum()")
    assert (reply["content"], "warnings" in reply) == ([60], False)


async def test_printed_frames_keep_their_columns_and_rows(ask):
    reply = await ask("print(pd.DataFrame(np.arange(3000).reshape(100, 30))); print(pd.Series([1]).to_markdown())")
    assert "..." not in reply["output"]
    assert " 1515 " in reply["output"]


async def test_a_file_written_in_one_call_is_read_in_the_next(ask):
    write = "pd.DataFrame({{'n': [{}]}}).to_csv('clean.csv', index=False)".format
    reply = await ask(write(1), write(2), "[pd.read_csv('clean.csv').n[0], load('clean.csv').n[0]]")
    assert reply["content"] == [[2, 2]]


async def test_a_name_that_is_both_a_source_and_an_output_is_refused(ask):
    reply = await ask("load('ages.csv').dropna().to_csv('ages.csv')", "len(pd.read_csv('ages.csv'))")
    assert "could be any of" in reply["message"]


async def test_other_files_in_the_output_folder_stay_closed(ask, tmp_path):
    (tmp_path / "output").mkdir()
    older = write_csv(tmp_path / "output" / "older.csv", WITH_TOTAL)
    assert "outside the folders" in (await ask(f"pd.read_csv({str(older)!r})"))["message"]


async def test_the_working_folder_lists_what_bare_names_reach(ask):
    reply = await ask("import glob; open('own.csv', 'w').close(); sorted(glob.glob('*.csv'))")
    assert reply["content"] == [["ages.csv", "costs.csv", "own.csv"]]
    assert [Path(file).name for file in reply["files"]] == ["own.csv"]


async def test_appending_to_a_source_gives_a_whole_copy(ask, data):
    before = (data / "ages.csv").read_bytes()
    reply = await ask("with open('ages.csv', 'a') as file: file.write('d,5')")
    assert (Path(reply["files"][0]).read_bytes(), (data / "ages.csv").read_bytes()) == (before + b"d,5", before)


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("np.where(load('ages.csv').age > 40, 1, 0)", "astype(float)"),
        ("load('ages.csv').age.fillna(2.5)", "astype(float)"),
        ("pd.read_excel('book.xlsx', sheet_name='nope')", "The sheets are 'Notes', 'Costs'"),
        ("pd.read_excel('book.xlsx#Costs')", "sheet_name"),
    ],
)
async def test_errors_name_the_way_out(ask, code, hint):
    assert hint in (await ask(code))["message"]


async def test_a_test_result_has_no_private_fields(ask):
    (result,) = (await ask("from scipy import stats; stats.ttest_ind([1, 2, 3], [2, 3, 5])"))["content"]
    assert "pvalue" in result
    assert not [key for key in result if key.startswith("_")]


async def test_metadata_examples_are_not_charted_as_data(connect, data):
    write_csv(data / "long.csv", [["k", "n"], *([f"k{n}", n] for n in range(9))])
    async with connect(data_dirs=(data,)) as mcp:
        columns = (await mcp.call("read_metadata_tool", file_path="long.csv"))["data"]["columns"]
        reply = await mcp.call("generate_chartjs_tool", data={"columns": columns})
    assert "3 examples of 9 different values" in reply["message"]
