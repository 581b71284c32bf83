"""What the page shows for awkward data, in any window, theme or time zone."""

import itertools
import random
from pathlib import Path

import pytest

LONG = "Department of Agriculture, Fisheries and Rural Affairs"
# The boxes that the labels of the x axis take up, as [left, right].
LABEL_BOXES = """chart.scales.x.ticks.map((tick) => {
    chart.ctx.font = Chart.helpers.toFont(Chart.defaults.font).string;
    const half = Math.max(...[tick.label].flat().map((line) => chart.ctx.measureText(line).width)) / 2;
    return [-half, half].map((side) => chart.scales.x.getPixelForValue(tick.value) + side);
})"""


@pytest.mark.parametrize("chart_type", ["bar", "line", "pie"])
def test_text_stays_text(generate, show, chart_type):
    text = '"quoted" </script></title><b>bold</b> <!-- &amp; $script ${title} \\ 東京'
    shown = show(generate(chart_type, [text, "b"], title=text, **{text: [1, 2], "other": [3, 4]}))
    shown.page.get_by_text("Data", exact=True).click()
    assert shown.page.inner_text("tbody th") == shown.page.inner_text("h1") == shown.page.title() == text
    assert shown.page.text_content("#categories label") == text
    assert shown.page.locator("b").count() == 0
    assert shown.read("chart.data.datasets[0].data") == [1, 2]


def test_the_policy_stops_a_script_that_is_not_ours(generate, browser):
    path = Path(generate("bar", ["a"], n=[1])["html_path"])
    path.write_bytes(path.read_bytes().replace(b"<main>", b"<script>document.title = 'ran'</script><main>"))
    with browser.new_page(offline=True) as page:
        page.goto(path.as_uri())
        assert page.title() == "Sales"
        assert page.get_attribute("meta[http-equiv]", "content").startswith("default-src 'none';")


@pytest.mark.parametrize("chart_type", ["bar", "line"])
def test_negatives_are_inside_the_plot(generate, show, chart_type):
    shown = show(generate(chart_type, ["a", "b", "c"], n=[-40, 10, -5]))
    low, high = shown.read("[chart.scales.y.min, chart.scales.y.max]")
    assert low <= -40 < 10 <= high
    assert {"−40", "0"} <= set(shown.ticks("y"))


def test_a_gap_is_not_a_zero_and_a_lone_value_shows(generate, show):
    shown = show(generate("line", list("abcde"), n=[5, 6, None, 7, None], params={"point_size": 0}))
    assert shown.read("chart.getDatasetMeta(0).dataset.segments.map(({start, end}) => [start, end])") == [
        [0, 1],
        [3, 3],
    ]
    assert shown.read("chart.getDatasetMeta(0).data[3].options.radius") > 0
    assert shown.read("chart.scales.y.min") > 0


@pytest.mark.parametrize(
    ("first", "last", "ticks"),
    [
        ("2023-11-20", "2024-03-10", ["Dec 2023", "Jan 2024", "Feb", "Mar"]),
        ("2024-02-28", "2024-03-01", ["28 Feb 2024", "29 Feb", "1 Mar"]),
        ("1961-06-01", "2021-01-01", ["1970", "1980", "1990", "2000", "2010", "2020"]),
        ("2024-01-01T23:58", "2024-01-02T00:02", ["23:58 1 Jan 2024", "23:59", "00:00 2 Jan 2024", "00:01", "00:02"]),
    ],
)
def test_dates_get_round_ticks_in_any_time_zone(generate, show, first, last, ticks):
    shown = show(generate("line", [first, last], "datetime", n=[1, 2]), width=660, timezone_id="Pacific/Honolulu")
    assert shown.ticks("x") == ticks


@pytest.mark.parametrize("seed", range(8))
def test_labels_never_overlap_or_leave_the_canvas(generate, show, seed):
    rng = random.Random(seed)
    count, width = rng.choice([2, 7, 30, 400]), rng.choice([340, 700, 1200])
    labels = [f"{LONG[: rng.randrange(len(LONG))]}{at}" for at in range(count)]
    size = 10 ** rng.randrange(-8, 18)
    values = [rng.uniform(-size, size) for _ in labels]
    shown = show(generate(["bar", "line"][seed % 2], labels, n=values), width=width)
    edges = [0, *itertools.chain(*shown.read(LABEL_BOXES)), shown.read("chart.width") + 1]
    assert len(edges) >= 4
    assert edges == sorted(edges)
    assert shown.read("document.documentElement.scrollWidth") <= width


def test_many_named_bars_lie_down_and_keep_every_name(generate, show):
    labels = [f"Product {number}" for number in range(200)]
    assert show(generate("bar", labels, n=list(range(200)))).ticks("y") == labels


def test_fifty_series_all_differ_and_fit_the_legend(generate, show):
    shown = show(generate("line", ["a", "b"], **{f"Store {number}": [number, 1] for number in range(50)}), width=375)
    assert len(set(shown.read("chart.data.datasets.map((one) => one.borderColor + one.borderDash)"))) == 50
    assert shown.read("chart.legend.legendHitBoxes.at(-1).top + 12 < chart.chartArea.top")
    assert shown.read("chart.chartArea.height") > 150


def test_small_slices_fold_into_a_stated_other(generate, show):
    reply = generate("pie", [f"P{number}" for number in range(1, 41)], n=list(range(1, 41)))
    shown = show(reply)
    assert shown.read("chart.data.datasets[0].data") == [*range(40, 31, -1), sum(range(32))]
    assert shown.read("chart.data.labels.at(-1)") == "Other (31 categories)  60.5%"
    assert '"Other"' in reply["warnings"][0]


def test_tooltip_and_table_give_every_digit(generate, show):
    shown = show(generate("bar", ["a"], n=[1234567.891], m=[None]))
    shown.page.hover("canvas")
    shown.page.get_by_text("Data", exact=True).dispatch_event("click")
    assert shown.page.inner_text("tbody td") == "1,234,567.891"
    shown.read("new Promise(requestAnimationFrame)")
    assert shown.read("chart.tooltip.body.flatMap((item) => item.lines)") == ["n: 1,234,567.891"]


def test_the_chart_follows_the_window_and_the_theme_and_prints_light(generate, show):
    shown = show(generate("line", ["a", "b"], n=[1, 2]))
    page, ink = shown.page, "chart.options.scales.x.ticks.color"
    light = shown.read(ink)
    page.set_viewport_size({"width": 400, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("[data-theme=dark]")
    assert shown.read("chart.width") < 400
    assert shown.read(ink) != light
    page.evaluate("addEventListener('beforeprint', () => [chart] = Object.values(Chart.instances))")
    page.evaluate(f"addEventListener('beforeprint', () => window.printed = [chart.width, {ink}])")
    page.pdf()
    assert page.evaluate("window.printed") == [700, light]
    assert shown.read(ink) != light
    page.emulate_media(media="print")
    assert not page.is_visible("#reset")
    assert not page.is_visible("#controls")
