"""Each test runs on a text file and on a sheet."""

import pytest

HEADER = ["region", "units", "revenue"]
BODY = [["North", 3, 10.5], ["South", 4, 20.25], ["East", 9, 7.5]]
DATA = {name: list(values) for name, values in zip(HEADER, zip(*BODY, strict=True), strict=True)}
TOTAL = ["Total", 16, 38.25]


@pytest.mark.parametrize(
    "above",
    [
        [["Sales report"]],
        [["Sales report"], []],
        [["# exported nightly"], ["# do not edit, ever"]],
        [["Exported:", "2024-05-01"], ["By:", "Finance"], []],
        [["Report", "Sales"], ["Rows", 3], []],
        [[f"note {n}"] for n in range(40)],
        [[f"setting {n}", n] for n in range(150)] + [[]],
    ],
)
def test_rows_above_the_header(read_rows, above):
    table = read_rows([*above, HEADER, *BODY])
    assert (table.data, table.info["header_row"]) == (DATA, len(above) + 1)
    assert table.aside == {"title": [number for number, row in enumerate(above, 1) if row][:100]}


def test_a_table_away_from_the_corner(read_rows):
    assert read_rows([[], [], *([None, None, *row] for row in [HEADER, *BODY])]).data == DATA


def test_no_header(read_rows):
    table = read_rows(BODY)
    assert table.data == {f"column_{n}": values for n, values in enumerate(DATA.values(), 1)}
    assert table.info["header_row"] == 0
    assert "header_row" in table.said


@pytest.mark.parametrize("header", [["region", 2023, 2024], ["region", "2024-01-31", "2024-02-29"]])
def test_years_and_dates_can_be_names(read_rows, header):
    assert list(read_rows([header, *BODY]).data) == [str(name) for name in header]


def test_groups_above_names(read_rows):
    table = read_rows(
        [["region", "2023 sales", None, "2024 sales", None], [None, "Q1", "Q2", "Q1", "Q2"], ["N", 1, 2, 3, 4]]
    )
    assert list(table.data) == ["region", "2023 sales Q1", "2023 sales Q2", "2024 sales Q1", "2024 sales Q2"]
    assert table.data["2024 sales Q2"] == [4]


def test_a_row_of_units(read_rows):
    table = read_rows([HEADER, [None, "pcs", "(EUR)"], *BODY])
    assert (table.data, table.table.units) == (DATA, {"units": "pcs", "revenue": "EUR"})


def test_blank_and_repeated_names(read_rows):
    table = read_rows([["a", None, "a", "b"], [1, 2, 3, 4], [5, 6, 7, 8]])
    assert table.data == {"a": [1, 5], "column_2": [2, 6], "a_2": [3, 7], "b": [4, 8]}


def test_the_header_row_can_be_given(read_rows):
    rows = [["a", "b", "c"], ["x", "y", "z"], HEADER, *BODY]
    assert read_rows(rows, header_row=3).data == DATA
    assert read_rows(rows, header_row=0).data["column_1"][:3] == ["a", "x", "region"]


def test_empty_rows_totals_and_notes_are_set_aside_by_number(read_rows):
    table = read_rows([HEADER, BODY[0], [], [" ", None, None], *BODY[1:], TOTAL, [], ["Source: the till"], ["Draft"]])
    assert table.data == DATA
    assert table.aside == {"empty": [3, 4, 8], "total": [7], "footnote": [9, 10]}


def test_the_header_again(read_rows):
    table = read_rows([HEADER, *BODY[:2], HEADER, BODY[2]])
    assert (table.data, table.aside) == (DATA, {"repeated_header": [4]})


@pytest.mark.parametrize("total", [["Grand Total", 16, 38.25], ["Summe:", None, 38.25], ["TOTAL", 16, 12.75]])
def test_spellings_of_a_total(read_rows, total):
    assert read_rows([HEADER, *BODY, total]).data == DATA
    assert read_rows([HEADER, total, *BODY]).data == DATA


def test_a_total_in_a_column_of_numbers_leaves_it_numeric(read_rows):
    assert read_rows([["id", "n"], [1, 5], [2, 6], ["Total", 11]]).data == {"id": [1, 2], "n": [5, 6]}


def test_subtotals(read_rows):
    table = read_rows([HEADER, *BODY[:2], ["Subtotal", 7, 30.75], BODY[2], ["Subtotal", 9, 7.5], TOTAL])
    assert (table.data, table.aside) == (DATA, {"total": [4, 6, 7]})


def test_a_total_that_does_not_add_up_stays_with_a_warning(read_rows):
    table = read_rows([HEADER, *BODY, ["Total", 16, 99]])
    assert table.data["region"][-1] == "Total"
    assert "Kept row 5" in table.said


def test_ordinary_rows_of_a_brand_called_total_get_no_warning(read_rows):
    table = read_rows([["brand", "litres"], ["Esso", 20], ["Total", 35], ["Aral", 60], ["Total", 41], ["Esso", 33]])
    assert (len(table.table), table.said) == (5, "")


def test_a_product_named_total_counts_towards_the_real_one(read_rows):
    table = read_rows([["product", "n"], ["Soap", 5], ["Total Care", 2], ["Brush", 4], ["Total", 11]])
    assert table.data["product"] == ["Soap", "Total Care", "Brush"]


@pytest.mark.parametrize(
    "rows",
    [
        [["name", "score", "rank"], ["Ada", "absent", "absent"], ["Bo", 5, 1], ["Cy", 6, 2], ["Di", 7, 3]],
        [["name", "score"], ["Ada", 1], ["Bo", 2], ["Zed", None]],
        [["name", "city"], ["Ada", "Rome"], ["Bo", "Oslo"], ["Mary Jane Smith", None]],
        [["#", "name"], [1, "Ada"], [2, "Bo"]],
        [["tag", "n"], ["#ai", 1], ["#ml", 2]],
        [["colour", "name"], ["#ff0000", "red"], ["#00ff00", "green"]],
        [["title", "stars"], ["Up", 2], ["Big", 3], ["Total Recall", 4], ["Her", 1]],
        [["company", "n"], ["Shell", 2], ["Total", 9], ["BP", 3]],
        [["a", "b", "c", "d"], [1, None, None, None], [2, None, None, None], [3, 4, 5, 6], [7, 8, 9, 10]],
        [["size", "fit", "n"], ["m", "l", None], ["s", "m", 2], ["l", "s", 3]],
        [["id", "paid", "due"], [1, "no", "soon"], [2, "yes", "2024-01-31"], [3, "no", "2024-02-29"]],
        [["only", "a", "header"]],
    ],
)
def test_a_clean_table_is_never_repaired(read_rows, rows):
    table = read_rows(rows)
    assert (list(table.data), len(table.table), table.aside) == (rows[0], len(rows) - 1, {})


def test_a_table_is_not_taken_for_notes_on_a_wider_one_below(read_rows):
    table = read_rows([["k", "n"], *([f"r{n}", n] for n in range(5)), [], HEADER, *BODY])
    assert (table.info["header_row"], len(table.table)) == (1, 9)


def test_short_and_long_rows_lose_no_cell(read):
    table = read("a,b,c\n1,2,3\n4,5\n6,7,8,9,x\n1,1,1\n")
    assert table.data == {
        "a": [1, 4, 6, 1],
        "b": [2, 5, 7, 1],
        "c": [3, None, 8, 1],
        "column_4": [None, None, 9, None],
        "column_5": [None, None, "x", None],
    }
    assert "fewer than 3 cells in row 3" in table.said
    assert "more than 3 cells in row 4" in table.said


def test_a_pandas_index_has_a_blank_name(read):
    assert read(",a\n0,5\n1,6\n").data == {"column_1": [0, 1], "a": [5, 6]}


def test_rows_of_bare_delimiters(read):
    table = read("a,b\n1,2\n,\n,\n\n")
    assert (table.data, table.aside) == ({"a": [1], "b": [2]}, {"empty": [3, 4]})


def test_totals_are_found_in_text_that_stays_as_written(read):
    table = read('item;cost\nA;1.000,50\nB;2,25\nSumme;"1.002,75"\n', infer_types=False)
    assert table.data == {"item": ["A", "B"], "cost": ["1.000,50", "2,25"]}


@pytest.mark.parametrize(
    "rows",
    [
        [["item", "size"], ["shirt", "M"], ["shoe", 42], ["boot", 44], ["sock", 40]],
        [["name", "rank"], ["Ada", "#1"], ["Bo", 2], ["Cy", 3]],
        [["name", "score"], ["Ada", "(absent)"], ["Bo", 2], ["Cy", 3]],
        [["id", "a", "b", "c"], ["x", "<0.1", "<0.5", "ND"], ["y", 1, 2, 3], ["z", 4, 5, 6]],
        [["#", "name"], ["#1", "Ada"], [2, "Bo"]],
        [["title", "year"], ["Up", 2009], ["Big", 1988], ["Her", 2013], ["The Good the Bad and the Ugly", None]],
        [["title", "n"], ["Up", 1], ["Big", 2], ["End of Days", None]],
        [["title", "stars"], ["Up", 2], ["Big", 3], ["Total Recall", 5]],
        [["dish", "n"], ["Dim Sum", 5], ["Rice", 2], ["Soup", 3]],
        [["eclipse", "n"], ["total", 2], ["total", 3], ["partial", 1], ["partial", 1]],
        [["item", "10", "20", "30"], ["a", 1.5, 2.5, 3.5], ["b", 2.5, 3.5, 4.5], ["c", 1, 2.5, 3]],
        [["name", "25%", "50%", "75%"], ["a", 1.5, 2.5, 3.5], ["b", 2.5, 3.5, 4.5]],
        [["0", "1"], [5.1, 3.2], [6.2, 4.4], [7.5, 1.2]],
        [["id", "1", "2"], [1, 5, 6], [2, 7, 8]],
    ],
)
def test_what_only_resembles_units_notes_totals_or_data_stays_in_place(read_rows, rows):
    table = read_rows(rows)
    assert (list(table.data), len(table.table), table.aside) == (rows[0], len(rows) - 1, {})


def test_a_series_that_pandas_saved(read):
    assert read(",0\na,5\nb,6\n").data == {"column_1": ["a", "b"], "0": [5, 6]}


def test_a_header_of_nothing_but_numbers_is_reported(read):
    assert '{"header_row": 0}' in read("0,1\n0.1,0.99\n0.2,0.98\n0.3,0.96\n").said


def test_a_gap_within_a_small_table(read_rows):
    table = read_rows([["name", "score"], ["Ada", 1], [], ["Bo", "absent"], ["Cy", 3], ["Di", 4]])
    assert table.data["name"] == ["Ada", "Bo", "Cy", "Di"]


def test_a_surveys_choices_under_its_questions(read_rows):
    table = read_rows([["id", "Colours?", None], [None, "Red", "Blue"], [11, "Red", None], [12, "Red", "Blue"]])
    assert (list(table.data), len(table.table)) == (["id", "Colours? Red", "Colours? Blue"], 2)


def test_numbered_footnotes(read_rows):
    table = read_rows([HEADER, *BODY, [], [1, "Provisional figures for May"], [2, "Revised in March"]])
    assert (table.data, table.aside["footnote"]) == (DATA, [6, 7])


@pytest.mark.parametrize("label", ["Total", "All", "TOTAL\u00a0", "Total(1)"])
def test_a_total_with_a_rate_and_rounded_shares(read_rows, label):
    rows = [["k", "n", "rate", "share"], ["a", 100, 5, 33.3], ["b", 200, 8, 66.6], [label, 300, 7, 100]]
    assert read_rows(rows).aside == {"total": [4]}


def test_subtotals_above_their_blocks(read_rows):
    table = read_rows([["k", "n"], ["Total", 60], ["a", 10], ["b", 50], ["Total", 70], ["a", 20], ["b", 50]])
    assert table.aside == {"total": [2, 5]}


@pytest.mark.parametrize("last", [[None, 16, 38.25], ["Average", None, 12.75]])
def test_a_summary_without_a_totals_label_stays_with_a_warning(read_rows, last):
    table = read_rows([HEADER, *BODY, last])
    assert (len(table.table), "Kept row 5" in table.said) == (4, True)
