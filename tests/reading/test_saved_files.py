"""Text files in the shapes that particular programs and people give them."""

import pytest

PEOPLE = {"id": [1, 2], "name": ["Ada", "Bo"]}


@pytest.mark.parametrize(
    "text",
    [
        " id | name \n----+------\n  1 | Ada\n  2 | Bo\n(2 rows)\n\n",
        "+----+------+\n| id | name |\n+----+------+\n|  1 | Ada  |\n|  2 | Bo   |\n+----+------+\n",
        "| id | name |\n|---|:---|\n| 1 | Ada |\n| 2 | Bo |\n",
        "id,name\n--,----\n1,Ada\n2,Bo\n\n(2 rows affected)\n",
        "id,name\n1,Ada\n2,Bo\n\x1a",
        "id~name\n1~Ada\n2~Bo\n",
        "id,name\n1,Ada\n2,Bo\n\nSource: ONS, table 3\n",
        "\n" * 100_000 + "id,name\n1,Ada\n2,Bo\n",
        "##contig=<ID=1,length=2>\n" * 20_000 + "id\tname\n1\tAda\n2\tBo\n",
    ],
    ids=["psql", "mysql", "markdown", "sqlcmd", "dos", "tilde", "source", "blank lines", "vcf"],
)
def test_frames_rules_and_trailers_are_not_data(read, text):
    assert read(text).data == PEOPLE


@pytest.mark.parametrize("text", ['"a" "b"\n"x" 1.5 7\n"y" 2.5 8\n', "a\tb\nx\t1.5\t7\ny\t2.5\t8\n"])
def test_r_writes_no_name_above_row_names(read, text):
    table = read(text)
    assert table.data == {"column_1": ["x", "y"], "a": [1.5, 2.5], "b": [7, 8]}
    assert "row names" in table.said


def test_a_header_that_does_not_fit_the_rows(read):
    assert read("id,,name\n1,Ada\n2,Bo\n").data == PEOPLE
    assert "The header has 2 cells and the rows have 3" in read("idname,n\n1,Ada,\n2,Bo,\n").said


def test_a_first_row_that_lacks_a_delimiter_is_no_header(read):
    rows = "31/01/2018,00:15,0,RI-3,$9.81\n" * 5
    table = read(f"day,time,n,code,price\n28/01/201800:00,2,MG-8,$4.69\n{rows}")
    assert (list(table.data), len(table.table)) == (["day", "time", "n", "code", "price"], 6)


def test_settings_straight_above_a_wider_table(read):
    table = read("[Header]\nModel,X1\nGain,5\n[Data]\nt,v,i\n0,1.5,2\n1,2.5,3\n2,3.5,4\n")
    assert (list(table.data), table.aside) == (["t", "v", "i"], {"title": [1, 2, 3, 4]})


def test_a_long_row_after_a_gap_starts_no_table(read):
    assert read("name,city\nAda,Rome\n\nBo,Oslo,extra\nCy,Lima\n").data["name"] == ["Ada", "Bo", "Cy"]


def test_double_spacing_sets_nothing_apart(read):
    assert read("name,n\r\r\nAda,1\r\r\nBo,2\r\r\nMary Jane Smith,\r\r\n").data["n"] == [1, 2, None]


@pytest.mark.parametrize(
    "lines",
    [
        ["name", "Smith, John", "Doe, Jane", "Roe, Rick"],
        ["Full legal name", "Ada Mary King", "Bo Carl Ek", "Cy Don Young"],
        ["net weight", "5 kg", "7 kg", "9 kg"],
        ["Price, EUR", "1.5", "2.5"],
    ],
)
def test_one_column_is_not_split(read, lines):
    assert read("\n".join(lines), infer_types=False).data == {lines[0]: lines[1:]}


def test_a_doubtful_split_at_spaces_names_the_way_out(read):
    text = "product name\niPhone 15\nPixel 8\n"
    assert '{"delimiter": ","}' in read(text).said
    assert read(text, delimiter=",").data == {"product name": ["iPhone 15", "Pixel 8"]}


def test_two_stray_quotes_that_enclose_rows_are_reported(read):
    assert "row 2 runs over lines" in read('id,item,n\n1,"open,3\n2,b,4\n3,5 nail",5\n4,d,6\n').said
    assert read('id,item,n\n1,"one, two\nthree",5\n4,d,6\n').said == ""


def test_a_stray_quote_in_every_row(read):
    assert len(read("a,b,c\n" + "1,2,3\n" * 999 + '1,"x\n' * 20_000).table) == 20_999


@pytest.mark.parametrize("text", ["k;n\na;1.234\nb;12.500\n", "k,n\na,1.234 €\nb,12.500 €\n"])
def test_points_that_may_mark_thousands_stay_text(read, text):
    assert (read(text).types["n"], '{"decimal": "."}' in read(text).said) == ("string", True)
    assert read(text, decimal=",").data["n"] == [1234, 12500]


def test_a_total_is_checked_under_the_files_decimal_mark(read):
    assert read("k;n;p\na;1.200;1,5\nb;900;2,5\nSumme;2.100;4,0\n").data["n"] == [1200, 900]


def test_decimal_commas_between_commas_are_reported(read):
    assert 'Commas in "choices"' in read('k,choices\na,"1,2"\nb,"3,4"\n').said
