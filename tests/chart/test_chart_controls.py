"""Every control changes the picture, and Reset brings it back."""

import json

import pytest
from matplotlib.image import imread

from pandas_mcp_core.chart.page import read_asset

CONTROLS = json.loads(read_asset("controls.json"))
LABELS = ["North", "South", "East", "West", "Centre", "Abroad"]
SERIES = {"Online": [5, 9, 4, 8, 6, 3], "Shop": [3, 4, 7, 5, 2, 6]}
# What "auto" already comes to, on this data in a wide, light window.
AUTOMATIC = {"orientation": "vertical", "theme": "light"}
LEGEND = {"bar": "top", "line": "top", "pie": "right"}


def other_values(control, chart_type):
    if control["kind"] == "choice":
        automatic = (AUTOMATIC | {"legend_position": LEGEND[chart_type]}).get(control["name"])
        return [choice for choice in control["choices"][1:] if choice != automatic]
    if control["kind"] == "range":
        return [control["max"]]
    return [{"number": -5, "colour": "#00aa00", "switch": chart_type == "line"}[control["kind"]]]


@pytest.mark.parametrize("chart_type", ["bar", "line", "pie"])
def test_each_control_changes_the_chart(generate, show, chart_type):
    shown = show(generate(chart_type, LABELS, **SERIES))
    first = shown.pixels()
    controls = [control for control in CONTROLS if chart_type in control["charts"]]
    assert shown.page.locator("#controls label").count() == len(controls)
    seen = {first}
    for control in controls:
        for value in other_values(control, chart_type):
            shown.set(control["name"], value)
            pixels = shown.pixels()
            assert pixels not in seen, (control["name"], value)
            seen.add(pixels)
        shown.page.dispatch_event("#reset", "click")
    assert shown.pixels() == first


@pytest.mark.parametrize("chart_type", ["bar", "line", "pie"])
def test_params_do_what_the_controls_do(generate, show, chart_type):
    params = {one["name"]: other_values(one, chart_type)[0] for one in CONTROLS if chart_type in one["charts"]}
    by_hand = show(generate(chart_type, LABELS, **SERIES))
    for name, value in params.items():
        by_hand.set(name, value)
    by_params = show(generate(chart_type, LABELS, params=params, **SERIES))
    assert by_params.pixels() == by_hand.pixels()
    by_params.page.click("#reset")
    assert by_params.pixels() == by_hand.pixels()


def test_filters_hide_and_restore(generate, show):
    shown = show(generate("bar", LABELS, params={"disabled_categories": ["South"]}, **SERIES))
    assert shown.read("chart.data.datasets[0].data") == [5, 4, 8, 6, 3]
    assert shown.page.inner_text("#notes") == "1 category is hidden."
    shown.page.get_by_text("Categories").click()
    shown.page.get_by_label("South").check()
    assert shown.ticks("x") == LABELS
    shown.page.get_by_label("Shop").uncheck()
    assert shown.read("[0, 1].map((at) => chart.isDatasetVisible(at))") == [True, False]
    entry = shown.read("chart.legend.legendHitBoxes[1]")
    shown.page.click("canvas", position={"x": entry["left"] + 5, "y": entry["top"] + 5})
    shown.page.wait_for_selector("#series label:nth-child(2) :checked")
    assert shown.read("chart.isDatasetVisible(1)")


@pytest.mark.parametrize("chart_type", ["bar", "line", "pie"])
def test_hiding_everything_breaks_nothing(generate, show, chart_type):
    shown = show(generate(chart_type, ["2024-01-01", "2024-02-01"], "date", n=[1, 2]))
    shown.page.get_by_text("Categories").click()
    for box in shown.page.locator("#categories input").all():
        box.uncheck()
    shown.page.click("#zoom-in")
    assert shown.read("chart.data.datasets[0].data") == []


@pytest.mark.parametrize(("chart_type", "label_type"), [("bar", "string"), ("line", "string"), ("line", "int64")])
def test_zoom_narrows_pans_and_outlasts_other_controls(generate, show, chart_type, label_type):
    shown = show(generate(chart_type, list(range(100)), label_type, n=list(range(100))))
    page, extent = shown.page, lambda: shown.read("[chart.scales.x.min, chart.scales.x.max]")
    page.click("#zoom-in")
    low, high = extent()
    assert 0 < low < high < 99
    shown.set("border_color", "#000000")
    assert extent() == pytest.approx([low, high])
    assert page.is_visible("canvas.zoomed")
    page.mouse.move(500, 250)
    page.mouse.down()
    page.mouse.move(400, 250, steps=4)
    page.mouse.up()
    assert extent()[0] > low
    for _ in range(3):
        page.click("#zoom-out")
    assert extent() == [0, 99]
    assert shown.read("getComputedStyle(chart.canvas).touchAction") == "pan-x pan-y"
    page.dispatch_event("canvas", "wheel", {"deltaY": -100, "ctrlKey": True, "clientX": 450, "clientY": 250})
    assert extent() != [0, 99]
    page.click("#reset")
    assert extent() == [0, 99]


def test_zoom_enlarges_a_pie(generate, show):
    shown = show(generate("pie", LABELS, **SERIES))
    radius = "chart.getDatasetMeta(0).data[0].outerRadius"
    before = shown.read(radius)
    shown.page.click("#zoom-in")
    assert shown.read(radius) > before * 1.1


def test_download_is_the_chart_with_room_for_its_title(generate, show):
    shown = show(generate("bar", LABELS, title="Sales / région 2025", **SERIES))
    with shown.page.expect_download() as download:
        shown.page.click("#download")
    assert download.value.suggested_filename == "Sales_région_2025.png"
    pixels = (imread(download.value.path(), "png") * 255).round()
    height, width, _ = pixels.shape
    assert width > shown.read("chart.canvas.width")
    assert height > shown.read("chart.canvas.height") + 100
    assert (pixels[..., 3] == 255).all()
    assert (pixels[..., :3] == (0x3F, 0x90, 0xDA)).all(axis=-1).mean() > 0.05
