"""What code writes and draws reaches the caller."""

import io
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image


def test_written_files_move_to_the_output_folder_and_replace_nothing(any_box):
    code = """
        import os, shutil, tempfile
        frame = pd.DataFrame({"a": [1, 2]})
        frame.to_csv("totals.csv", index=False)
        frame.to_excel("default.xlsx", index=False)
        frame.to_excel("openpyxl.xlsx", index=False, engine="openpyxl")
        os.makedirs("by/year", exist_ok=True)
        frame.to_parquet("by/year/2024.parquet")
        shutil.copy2(source, "copy.csv")
        unclosed = open(".notes\\n.txt", "w"); unclosed.write("kept")
        tempfile.NamedTemporaryFile(delete=False)
        [len(pd.read_csv("totals.csv")), len(pd.read_parquet("by/year/2024.parquet"))]
    """
    any_box.output.mkdir(exist_ok=True)
    (any_box.output / "totals.csv").write_text("older")
    answer = any_box.run(code, source=any_box.write("source.csv", "a\n1\n2\n"))
    assert answer["content"] == [[2, 2]]
    names = ["_notes_.txt", "by_year_2024.parquet", "copy.csv", "default.xlsx", "openpyxl.xlsx", "totals_2.csv"]
    assert answer["files"] == [str(any_box.output / name) for name in names]
    notes, *tables = map(Path, answer["files"])
    readers = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="openpyxl"), ".parquet": pd.read_parquet}
    assert [readers[path.suffix](path).a.tolist() for path in tables] == [[1, 2]] * 5
    assert (notes.read_text(), (any_box.output / "totals.csv").read_text()) == ("kept", "older")


def test_a_file_alone_is_a_success(box):
    answer = box.run("pd.DataFrame({'a': [1]}).to_csv('alone.csv')")
    assert (answer.is_error, answer["files"]) == (False, [str(box.output / "alone.csv")])


def test_load_reads_a_file_that_the_code_wrote(box):
    assert box.value("open('own.csv', 'w').write('a;b\\n1;2\\n'); load('own.csv')") == {"a": {"0": 1}, "b": {"0": 2}}


def test_the_files_of_failed_code_are_not_kept_and_the_reply_says_so(box):
    answer = box.failure("open('half.csv', 'w').write('a'); 1 / 0")
    assert "not kept" in answer["warnings"][0]
    assert not (box.output / "half.csv").exists()


def test_writing_elsewhere_explains_where_to_write(box, tmp_path):
    assert "relative name" in box.failure("pd.DataFrame().to_csv(path)", path=box.data / "out.csv")["message"]
    assert "relative name" in box.failure("pd.DataFrame().to_csv(path)", path=tmp_path / "out.csv")["message"]


def test_too_many_files_are_refused_whole(box):
    assert "over 100 files" in box.failure("for n in range(101): open(f'many{n}', 'w').close()")["message"]
    assert not list(box.output.glob("many*"))


def sizes(answer):
    return [Image.open(io.BytesIO(png)).size for png in answer.images]


def test_a_figure_comes_back_as_an_image(any_box):
    answer = any_box.run("pd.Series([1, 3]).plot.bar(color='#ff0000', title='Größe')")
    assert answer.data == {"content": [], "isError": False, "figures": 1, "output": ""}
    assert (255, 0, 0) in {
        colour for _, colour in Image.open(io.BytesIO(answer.images[0])).convert("RGB").getcolors(2**20)
    }


@pytest.mark.parametrize(
    ("code", "images", "files"),
    [
        ("plt.plot([1]); plt.show(); plt.plot([2]); plt.show(); plt.close('all')", 2, 0),
        ("plt.hist([1, 2])", 1, 0),
        ("result, _ = plt.subplots(2); plt.close()", 1, 0),
        ("pd.DataFrame({'a': [1], 'b': [2]}).hist()", 1, 0),
        ("plt.plot([1]); plt.savefig('open.png')", 1, 1),
        ("plt.plot([1]); plt.savefig('closed.png', dpi=400); plt.close()", 1, 1),
        ("plt.figure(); plt.figure(); plt.plot([1]); plt.savefig('page.pdf')", 1, 1),
        ("import matplotlib; matplotlib.use('Agg'); plt.plot([1]); plt.show()", 1, 0),
        ("open('fake.png', 'w').close()", 0, 1),
    ],
)
def test_each_figure_comes_back_once(box, code, images, files):
    answer = box.run(f"import matplotlib.pyplot as plt\n{code}")
    assert (answer.is_error, answer["content"], answer["output"]) == (False, [], "")
    assert (len(answer.images), len(answer.data.get("files", []))) == (images, files)


def test_a_frame_is_never_taken_for_a_plot(box):
    code = "import matplotlib.pyplot; pd.DataFrame({'dtype': ['O'], 'figure': [1]})"
    assert box.value(code) == {"dtype": {"0": "O"}, "figure": {"0": 1}}


def test_images_are_bounded_in_number_and_size(box):
    code = """
        import matplotlib.pyplot as plt
        plt.figure(figsize=(40, 10)).figimage(np.random.rand(400, 1500, 3))
        for _ in range(7):
            plt.figure(figsize=(1, 1)).text(0, 0, "x")
    """
    answer = box.run(code)
    assert len(answer.images) == 6
    assert "first 6 of 8" in answer["warnings"][0]
    assert max(sizes(answer)[0]) <= 1568
    assert len(answer.images[0]) <= 700_000
