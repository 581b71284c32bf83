import csv
import datetime as dt
import io

import pytest

DAY = dt.date(2024, 1, 31)


@pytest.fixture
def column(read):
    """Read cells as column `v`, beside one that says nothing about spelling."""

    def column(cells, **options):
        text = io.StringIO()
        csv.writer(text).writerows([("k", "v"), *(("row", cell) for cell in cells)])
        return read(text.getvalue(), **options)

    return column


@pytest.mark.parametrize(
    ("cells", "kind", "values", "unit"),
    [
        (["1", "", "-3"], "int64", [1, None, -3], None),
        ([" 1 ", "2.5", "1e3"], "float64", [1, 2.5, 1000], None),
        (["1.234", "2.500"], "float64", [1.234, 2.5], None),
        (["1,5", "1.234,25"], "float64", [1.5, 1234.25], None),
        (["1,234", "1,234,567"], "int64", [1234, 1234567], None),
        (["1,234", "0,125"], "float64", [1.234, 0.125], None),
        (["$1,200.50", "($30.00)", "-$5", "$ -"], "float64", [1200.5, -30, -5, None], "$"),
        (["12,50 €", "1 300,00 €"], "float64", [12.5, 1300], "€"),
        (["12.5%", "7 %", "0"], "float64", [12.5, 7, 0], "%"),
        (["5", "NA", "n/a", "#DIV/0!", "-"], "int64", [5, None, None, None, None], None),
        (["Yes", "NO", "true", ""], "boolean", [True, False, True, None], None),
        (["31/01/2024", "01/02/2024"], "date", [DAY, dt.date(2024, 2, 1)], None),
        (["01/02/2024", "1/31/2024"], "date", [dt.date(2024, 1, 2), DAY], None),
        (["31 Jan 2024", "January 31, 2024"], "date", [DAY, DAY], None),
        (
            ["2024-01-31", "2024-01-31T08:30"],
            "datetime",
            [dt.datetime(2024, 1, 31), dt.datetime(2024, 1, 31, 8, 30)],
            None,
        ),
        (["2024-01-31 10:00+02:00"], "datetime", [dt.datetime(2024, 1, 31, 8, tzinfo=dt.UTC)], None),
        (["08:30", "2:15:10 PM"], "time", [dt.time(8, 30), dt.time(14, 15, 10)], None),
        (["01:00:00", "36:30:00"], "duration", [dt.timedelta(hours=1), dt.timedelta(hours=36.5)], None),
        (["Oslo", "NA", "NULL", "None"], "string", ["Oslo", None, None, "None"], None),
        (["DE", "NA", "FR", ""], "string", ["DE", "NA", "FR", None], None),
        (["Africa", "NA"], "string", ["Africa", "NA"], None),
        (["MALE", "NA"], "string", ["MALE", None], None),
        (["1.5", ":", ".."], "float64", [1.5, None, None], None),
        (["1.5", "2E3"], "float64", [1.5, 2000], None),
        (["Europe", "NA", "Asia"], "string", ["Europe", "NA", "Asia"], None),
        (["North ", " North", "Köln", "Ko\u0308ln"], "string", ["North", "North", "Köln", "Köln"], None),
    ],
)
def test_spellings(column, cells, kind, values, unit):
    table = column(cells)
    assert (table.types["v"], table.data["v"], table.table.units.get("v")) == (kind, values, unit)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["00123", "45678"], '"00123" would lose its leading zero'),
        (["12345678901234567890123", "1"], "would lose digits"),
        (["9007199254740993", "0.5"], "exactly"),
        (["1,234", "12,500"], '{"decimal": "."}'),
        (["01/02/2024", "03/04/2024"], '{"day_first": true}'),
        (["31/01/2024", "01/31/2024"], "mixes day-first and month-first"),
        (["2024-01-31 10:00Z", "2024-01-31 10:00"], "with and without offsets"),
        (["$5", "€6"], "mixes units"),
        (["5%", "0.05"], "mixes units"),
        (["1.5", "2,25"], "mixes decimal marks"),
        (["1", "2", "pending", "4", "about 5"], '2 other values: "pending", "about 5"'),
        (["12E5", "2310009E13"], '"12E5" may be a code'),
        (["2024-01-15 09:00-10:00", "2024-01-15 12:00-13:30"], "1 other value"),
        (["12 kg", "7 kg"], '"12 kg"'),
    ],
)
def test_what_would_change_or_is_ambiguous_stays_text_and_says_why(column, cells, cause):
    table = column(cells)
    assert table.data["v"] == cells
    assert cause in table.said


@pytest.mark.parametrize("cells", [["NO", "NO"], ["+4915112345678", "+4915187654321"], ["10.100.200.123"]])
def test_countries_phones_and_addresses_are_text(column, cells):
    assert column(cells).data["v"] == cells


def test_options_settle_what_is_ambiguous(column):
    assert column(["1,234"], decimal=".").data["v"] == [1234]
    assert column(["1,234"], decimal=",").data["v"] == [1.234]
    assert column(["1.234"], decimal=",").data["v"] == [1234]
    assert column(["01/02/2024"], day_first=True).data["v"] == [dt.date(2024, 2, 1)]
    assert column(["01/02/2024"], day_first=False).data["v"] == [dt.date(2024, 1, 2)]


def test_other_columns_are_evidence_for_the_decimal_mark(read):
    assert read("price;units\n12,5;1.234\n3,25;900\n").data["units"] == [1234, 900]
    assert read('price,units\n12.5,"1,234"\n3.25,900\n').data["units"] == [1234, 900]
    assert read("price;ratio\n12,5;1,234\n3,25;2,500\n").data["ratio"] == [1.234, 2.5]


@pytest.mark.parametrize(
    ("usual", "last", "kind", "first_value", "last_value"),
    [
        ("7", "2.5", "float64", 7, 2.5),
        ("7", "2,5", "float64", 7, 2.5),
        ("7", "007", "string", "7", "007"),
        ("1.50", "n.v.", "string", "1.50", "n.v."),
        ("", "5", "int64", None, 5),
        ("1.234", "1.234.567", "int64", 1234, 1234567),
        ("01/02/2024", "01/31/2024", "date", dt.date(2024, 1, 2), DAY),
        ("2024-01-31", "2024-01-31 08:00", "datetime", dt.datetime(2024, 1, 31), dt.datetime(2024, 1, 31, 8)),
        ("true", "maybe", "string", "true", "maybe"),
    ],
)
def test_the_last_of_many_rows_has_its_say(column, usual, last, kind, first_value, last_value):
    table = column([usual] * 150_000 + [last])
    assert (table.types["v"], table.data["v"][0], table.data["v"][-1]) == (kind, first_value, last_value)


def test_nanoseconds_survive(column):
    assert str(column(["2024-01-31 10:00:00.123456789"]).table.to_pandas()["v"][0]).endswith(".123456789")


def test_integers_with_gaps_stay_exact_in_pandas(column):
    values = column(["9007199254740993", ""]).table.to_pandas()["v"]
    assert (str(values.dtype), values[0]) == ("Int64", 9007199254740993)


def test_prose_keeps_its_spaces(column):
    cells = [" indented", "a long remark that goes on " * 5]
    assert column(cells).data["v"] == cells


def test_without_inference_text_stays_as_written(column):
    cells = [" 1,5 ", "NA", "007", "true"]
    assert column(cells, infer_types=False).data["v"] == cells


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a;b\n1;2\n", 'the delimiter is ";"'),
        ("Report\na,b\n1,2\n", "the header is in row 2"),
        ("1,2\n3,4\n", "it has no header"),
        ("zip,n\n01234,1\n", 'digits are lost in "zip"'),
        ("country,n\nNA,1\nDE,2\n", 'NA becomes missing in "country"'),
        ("k,n\na,1\nb,2\nTotal,3\n", "row 4 must be left out"),
        ("k,n\na,$1\nb,$2\n", 'numbers stay text or change in "n"'),
        ("a,b\n1,2,\n3,4,\n", "more cells than its header"),
    ],
)
def test_what_plain_pandas_would_misread_is_named(read, text, reason):
    assert reason in "; ".join(read(text).table.plain_read_differs)


def test_a_clean_file_has_nothing_to_report(read):
    table = read("id,name,day,price\n1,Ada,2024-01-31,1.5\n2,,2024-02-01,\n").table
    assert (table.plain_read_differs, table.warnings) == ([], [])
