"""The HTML report, in headless Chromium."""

import datetime as dt
import math
import random
from decimal import Decimal

import pyarrow as pa
import pytest

from harness import write_csv
from pandas_mcp_core.tools.export import export_result
from pandas_mcp_core.workspace.call import Call

MARKUP = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    "<img src=x onerror=alert(1)>",
    "&lt;$x",
    "a\u2028\0\r\nb",
]


@pytest.fixture
def report(export, open_page):
    return lambda data, **options: open_page(export(data, "html")["path"], **options)


def column(page, at=0):
    return page.locator(f"#grid tbody td:nth-of-type({at + 1})").all_text_contents()


def positions(page):
    return [int(text.replace(",", "")) - 1 for text in page.locator("#grid tbody th").all_text_contents()]


def sort(page, at=0):
    page.locator("#grid thead button").nth(at).click()


def test_cells_and_names_stay_text(report):
    page = report({MARKUP[0]: MARKUP, MARKUP[2]: [[text] for text in MARKUP]})
    assert column(page) == MARKUP
    assert page.locator("#grid .name").all_text_contents() == [MARKUP[0], MARKUP[2]]
    assert page.locator("img, footer script").count() == 0
    assert "img src" in page.locator("footer li").text_content()


def test_the_statement_and_the_title_stay_text(workspace, open_page):
    sql = "SELECT '</pre><img src=x>' AS a"
    reply = export_result.run(workspace, Call(), {"sql": sql, "filename": "R&amp;D_$title.html"}).data
    page = open_page(reply["path"])
    assert (page.title(), page.locator("footer pre").text_content()) == ("R&amp;D $title", sql)


def test_the_policy_lets_no_other_script_run(export, browser):
    page = browser.new_page(offline=True)
    page.goto(f"file://{export({'a': [1]}, 'html')['path']}")
    add = "document.head.append(Object.assign(document.createElement('script'), {text: 'window.ran = true'}))"
    assert page.evaluate(f"() => {{ {add}; return window.ran; }}") is None
    assert page.locator("meta[http-equiv]").get_attribute("content").startswith("default-src 'none'")
    page.close()


def test_a_hundred_thousand_rows_are_all_there_a_page_at_a_time(report):
    values = random.Random(1).sample(range(100_000), 100_000)
    page = report({"id": values, "name": [f"item {value}" for value in values]})
    assert column(page) == list(map(str, values[:50]))
    assert page.locator("#previous").is_disabled()
    page.click("#next")
    assert positions(page) == list(range(50, 100))
    page.click("#last")
    assert column(page) == list(map(str, values[-50:]))
    assert page.text_content("#range") == "Rows 99,951–100,000 of 100,000."
    sort(page, 1)
    assert column(page, 1) == [f"item {n}" for n in range(50)]
    page.select_option("#page-size", "10")
    page.fill("#page", "5000")
    page.press("#page", "Enter")
    assert column(page) == list(map(str, range(49_990, 50_000)))
    page.fill("#search", "ITEM 9,9998")
    page.wait_for_selector("#range:has-text('that match')")
    assert column(page) == ["99998"]


ASCENDING = {
    "integers past a double": [-(2**63), -(2**63) + 1, 9, 10, 2**53, 2**53 + 1],
    "floats": [-math.inf, -2.5, 1e-9, 9.0, 10.0, 1e300, math.inf],
    "decimals": [Decimal(text) for text in ("-1.00000000000000000002", "-1.00000000000000000001", "2", "10")],
    "text": ["apple", "Banana", "item 9", "item 10"],
    "booleans": [False, True],
    "dates": pa.array([-800_000, -750_000, -700_000, 0, 2_000_000, 3_000_000], pa.date32()),
    "nanoseconds": pa.array([-2, -1, 10**18, 10**18 + 1], pa.timestamp("ns")),
    "the repeated hour": pa.array([1729989900, 1729991700, 1729993500], pa.timestamp("s", "Europe/Berlin")),
    "durations": [dt.timedelta(hours=hours) for hours in (-100, -2, -0.5, 0.25, 99, 100)],
}


@pytest.mark.parametrize("values", ASCENDING.values(), ids=ASCENDING)
def test_sorting_is_by_value_with_gaps_last(report, values):
    count = len(values)
    page = report({"value": pa.array(values).take([None, *reversed(range(count))])})
    for expected in ([*range(count, 0, -1), 0], [*range(1, count + 1), 0], [*range(count + 1)]):
        sort(page)
        assert positions(page) == expected


def test_bars_are_in_proportion_from_zero(report):
    page = report({"change": [-50, 0, 75, 150, None], "order_id": [1, 2, 3, 4, 5]})
    boxes = page.locator(".bar").evaluate_all(
        "cells => cells.map((cell) => getComputedStyle(cell, '::before')).map((s) => [s.left, s.width].map(parseFloat))"
    )
    (left, negative), (zero, nothing), (start, half), (_, whole) = boxes
    assert whole > 40
    assert [negative, nothing, half, start, left + negative] == pytest.approx(
        [whole / 3, 0, whole / 2, zero, zero], abs=0.1
    )


def test_rounding_is_declared_and_every_digit_is_at_hand(report):
    page = report({"price": [1234.5, 0.25, 3.0], "mean": [1000 / 3, 1e-9, 250.0], "n": [2**63 - 1, -1234, 0]})
    assert column(page, 0) == ["1,234.50", "0.25", "3.00"]
    assert column(page, 1) == ["333.33", "1.000e-9", "250.00"]
    assert column(page, 2) == ["9,223,372,036,854,775,807", "-1,234", "0"]
    assert page.locator(".rounded").get_attribute("title") == repr(1000 / 3)
    assert page.is_visible("#rounded")
    page.click("#digits")
    assert column(page, 1) == [repr(1000 / 3), "1e-9", "250.0"]
    assert page.is_hidden("#rounded")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_switched(report, scheme):
    page = report({"a": [1]}, color_scheme=scheme)
    is_white = "getComputedStyle(document.documentElement).backgroundColor === 'rgb(255, 255, 255)'"
    assert page.evaluate(is_white) == (scheme == "light")
    page.click("#theme")
    assert page.evaluate(is_white) == (scheme == "dark")


def test_only_the_table_scrolls_on_a_phone(report):
    page = report({f"column {at}": ["word " * 40] * 60 for at in range(9)}, width=360)
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [360, 900]


def test_an_empty_result_says_so(report):
    page = report({"a": pa.array([], pa.float64())})
    sort(page)
    assert page.inner_text("#nothing") == "The result has no rows."


def test_the_first_rows_show_without_scripts(report):
    page = report({"a": [MARKUP[2]] * 30}, java_script_enabled=False)
    assert page.locator("noscript td").all_inner_texts() == [MARKUP[2]] * 25


def test_the_page_names_a_cut_and_units_but_no_folder(make_workspace, open_page, tmp_path):
    path = write_csv(tmp_path / "prices.csv", [["item", "price"], *([f"tea {n}", f"${n}.50"] for n in range(9))])
    reply = export_result.run(make_workspace(max_export_rows=4), Call(), {"source": str(path), "format": "html"}).data
    page = open_page(reply["path"])
    assert column(page, 1) == ["0.5", "1.5", "2.5", "3.5"]
    assert (page.title(), page.inner_text(".unit")) == ("prices.csv", "$")
    assert "Only the first 4 of 9 rows" in page.inner_text("#facts")
    assert tmp_path.name not in page.content()
