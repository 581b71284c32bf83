import pytest

import pandas_mcp_core as pmc

PEOPLE = {"name": ["Ada", "Bo", "Cy"], "city": ["Rome", "Oslo", "Lima"], "age": [36, 41, 7]}
LINES = [["name", "city", "age"], ["Ada", "Rome", "36"], ["Bo", "Oslo", "41"], ["Cy", "Lima", "7"]]


def joined(delimiter=",", end="\n"):
    return "".join(delimiter.join(line) + end for line in LINES)


@pytest.mark.parametrize("delimiter", ",;\t|: ")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_delimiters_and_line_ends(read, delimiter, end):
    table = read(joined(delimiter, end))
    assert (table.data, table.info["delimiter"], bool(table.said)) == (PEOPLE, delimiter, delimiter == " ")


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + joined(";"),
        joined().rstrip(),
        joined() + "\n\n\n",
        joined(", "),
        joined(end=",\n"),
        "name   city  age\nAda    Rome   36\nBo     Oslo   41\nCy     Lima    7\n",
        "'name','city','age'\n'Ada','Rome',36\n'Bo','Oslo',41\n'Cy','Lima',7\n",
        '"name", "city", "age"\n"Ada", "Rome", "36"\n"Bo", "Oslo", "41"\n"Cy", "Lima", "7"\n',
    ],
)
def test_other_spellings_of_one_table(read, text):
    assert read(text).data == PEOPLE


def test_quoted_delimiters_quotes_and_line_breaks(read):
    table = read('id,note\n1,"a, b"\n2,"say ""hi"""\n3,"two\r\nlines"\n')
    assert (table.data["note"], table.said) == (["a, b", 'say "hi"', "two\r\nlines"], "")


def test_backslash_escapes(read):
    assert read('id,note\n1,"say \\"hi\\", ok"\n2,"C:\\\\x"\n').data["note"] == ['say "hi", ok', "C:\\x"]
    assert read("id,note\n1,a\\,b\n2,c\n3,d\\,e\n").data["note"] == ["a,b", "c", "d,e"]


def test_a_backslash_before_a_closing_quote_is_no_escape(read):
    assert read('id,dir\n1,"C:\\temp\\"\n2,"D:\\"\n').data["dir"] == ["C:\\temp\\", "D:\\"]


def test_one_word_in_single_quotes_keeps_them(read):
    assert read("id,word\n1,'tis\n2,'hello'\n3,x\n4,y\n").data["word"] == ["'tis", "'hello'", "x", "y"]


@pytest.mark.parametrize("at", [0, 5, 70_000])
@pytest.mark.parametrize("cell", ['"open', '5" nail', '"a "b" c"'])
def test_a_stray_quote_loses_no_row(read, cell, at):
    rows = [f"{n},{cell if n == at else 'plain'},{n % 7}\n" for n in range(80_000)]
    table = read("id,item,k\n" + "".join(rows))
    assert table.data["id"] == list(range(80_000))
    assert table.data["item"][at] == {'"a "b" c"': 'a "b" c'}.get(cell, cell)
    assert (f"row {at + 2}" in table.said) == cell.startswith('"')


@pytest.mark.parametrize("bad", ["a,b,c,d,e,f,g,h,i", "x|y|z", "lonely", "1\t2\t3"])
def test_one_bad_row_does_not_change_the_dialect(read, bad):
    table = read(f"name;city;age\n{bad}\nAda;Rome;36\nBo;Oslo;41\nCy;Lima;7\n")
    assert (table.info["delimiter"], table.data["name"]) == (";", [bad, "Ada", "Bo", "Cy"])


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("full name\nAda King\nBo Ek\nCy Young\n", ["Ada King", "Bo Ek", "Cy Young"]),
        ("item name\nItem 1\nItem 2\nItem 3\n", ["Item 1", "Item 2", "Item 3"]),
        ("Preis\n1,5\n2,25\n3\n", [1.5, 2.25, 3]),
        ("url\nhttp://a.example/x\nhttp://b.example/y\n", ["http://a.example/x", "http://b.example/y"]),
        ("note\nfine\ngood, cheap\nslow\nok\n", ["fine", "good, cheap", "slow", "ok"]),
        ('n\n1\n""\n3\n', [1, None, 3]),
    ],
)
def test_single_columns(read, text, values):
    assert read(text).data == {text.split("\n")[0]: values}


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Köln", "Düsseldorf", "Gießen", "Nürnberg"]),
        ("cp1251", ["Москва", "Новосибирск", "Екатеринбург", "Казань"]),
        ("cp1250", ["Łódź", "Gdańsk", "Częstochowa", "Białystok"]),
        ("shift_jis", ["東京都の天気", "大阪府です", "さっぽろ", "ヨコハマ"]),
        ("gbk", ["北京市朝阳区", "上海市浦东新区", "广东省广州市", "深圳"]),
        ("utf-8-sig", ["é", "中", "😀", "x"]),
        ("utf-16", ["é", "中", "😀", "x"]),
    ],
)
def test_encodings(read, tmp_path, encoding, words):
    text = "id,city\n" + "".join(f"{n},{word}\n" for n, word in enumerate(words))
    table = read(text.encode(encoding))
    assert table.data == {"id": [0, 1, 2, 3], "city": words}
    assert text.encode(encoding).decode(table.info["encoding"]) == text
    assert pmc.detect_encoding(tmp_path / "table.csv") == table.info["encoding"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_first_accent_comes_a_million_rows_in(read, tmp_path, encoding):
    table = read(("id,city\n" + "1,Bonn\n" * 1_000_000 + "2,Düsseldorf\n").encode(encoding))
    assert table.data["city"][-2:] == ["Bonn", "Düsseldorf"]
    assert "ü".encode(encoding).decode(pmc.detect_encoding(tmp_path / "table.csv")) == "ü"


def test_options_outrank_detection(read):
    assert read("a;b,c\n1;2,3\n", delimiter=",").data == {"a;b": ["1;2"], "c": [3]}
    assert read("city\nKöln\n".encode("mac_roman"), encoding="mac_roman").data == {"city": ["Köln"]}
    assert read("a,b\n1,2\n".encode("utf-16-le"), encoding="utf-16-le").data == {"a": [1], "b": [2]}


def test_bytes_that_the_named_encoding_lacks_are_reported(read):
    assert "not valid utf-8" in read("city\nKöln\n".encode("cp1252"), encoding="utf-8").said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimiter": "||"}, "delimiter must be one ASCII character"),
        ({"encoding": "klingon"}, 'unknown encoding "klingon"'),
        ({"header_row": -1}, "header_row must be a row number"),
        ({"header_row": 99}, "header_row is 99, but that row is empty or past the end"),
        ({"decimal": ";"}, "decimal must be"),
        ({"day_first": "yes"}, "day_first must be true or false"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(pmc.Error, match=message):
        read(joined(), **options)
