"""From arguments to the description that the page draws."""

import random
from datetime import date, timedelta

import pandas as pd
import pytest


def test_values_and_labels_as_callers_write_them(generate):
    chart = generate("bar", ["a", None, " ", 2.0, True, "v1.0"], n=[" 1.5", "", float("nan"), "-2e3", 0, None])["chart"]
    assert chart["x"]["labels"] == ["a", "(missing)", "(blank)", "2", "true", "v1.0"]
    assert chart["series"] == [{"name": "n", "values": [1.5, None, None, -2000, 0, None]}]


@pytest.mark.parametrize("seed", range(5))
def test_a_line_over_dates_is_sorted_with_its_values(generate, seed):
    days = [str(date(1950, 1, 1) + timedelta(day)) for day in random.Random(seed).sample(range(40_000), 50)]
    chart = generate("line", days, "date", n=list(range(50)))["chart"]
    expected = pd.Series(range(50), pd.to_datetime(days)).sort_index()
    assert chart["x"]["labels"] == sorted(days)
    assert chart["x"]["positions"] == [day.timestamp() * 1000 for day in expected.index]
    assert chart["series"][0]["values"] == expected.tolist()


def test_times_keep_their_distance_across_a_clock_change(generate):
    chart = generate("line", ["1970-01-01T01:00+01:00", "1970-01-01T03:00+02:00"], "datetime", n=[1, 2])["chart"]
    assert chart["x"]["positions"] == [3_600_000, 7_200_000]


@pytest.mark.parametrize(("chart_type", "labels"), [("bar", ["2024-02-01", "2024-01-01"]), ("line", ["Q2", "Q1"])])
def test_other_labels_keep_their_order(generate, chart_type, labels):
    x = generate(chart_type, labels, "date", n=[1, 2])["chart"]["x"]
    assert (x["labels"], x.get("positions")) == (labels, None)


@pytest.mark.parametrize(
    "params",
    [
        {"yaxis_min": ["2"], "bar_width": ["50"], "disabled_categories": ["a"], "data_labels": ["false"]},
        {"yaxis_min": "2", "bar_width": "50%", "disabled_categories": "a", "data_labels": "Off", "theme": ""},
        {"yaxis_min": 2, "bar_width": [50], "disabled_categories": "a", "data_labels": False, "theme": []},
    ],
)
def test_params_may_be_lists_or_scalars(generate, params):
    reply = generate("bar", ["a", "b"], n=[1, 3], params=params)
    assert reply["chart"]["view"] == {"yaxis_min": 2, "bar_width": 50, "data_labels": False}
    assert reply["chart"]["hidden_categories"] == [0]
    assert "warnings" not in reply


@pytest.mark.parametrize("name", ["disabled_series", "disabled_categories"])
def test_a_series_is_hidden_by_name(generate, name):
    assert generate("bar", ["a"], n=[1], m=[2], params={name: "m"})["chart"]["hidden_series"] == [1]


@pytest.mark.parametrize(
    ("chart_type", "values", "params", "cause"),
    [
        ("bar", [1, 3], {"bar_width": "wide"}, 'bar_width is "wide". It takes a number from 1 to 100%'),
        ("bar", [1, 3], {"bar_width": 101}, "from 1 to 100%"),
        ("bar", [1, 3], {"bar_width": [1, 2]}, "takes one value"),
        ("bar", [1, 3], {"yaxis_min": True}, "It takes a number"),
        ("bar", [1, 3], {"yaxis_min": 3}, "below the largest value, 3"),
        ("bar", [1, 3], {"border_color": "url(x)"}, "a colour such as"),
        ("bar", [1, 3], {"disabled_categories": ["a", "b"]}, "hides every value"),
        ("line", [1, 3], {"line_style": "wavy"}, "one of straight, smooth, stepped"),
        ("pie", [1, -3], {}, 'negative values, as at "b". Use a bar chart'),
        ("pie", [0, 0], {}, "a value above zero"),
    ],
)
def test_what_cannot_be_shown_is_refused(generate, chart_type, values, params, cause):
    reply = generate(chart_type, ["a", "b"], n=values, params=params)
    assert reply["error_type"] == "INVALID_INPUT"
    assert cause in reply["message"]


@pytest.mark.parametrize(
    ("chart_type", "arguments", "warning"),
    [
        ("bar", {"params": {"barwidth": 5}}, "Did you mean bar_width?"),
        ("pie", {"params": {"yaxis_min": 0}}, 'A pie chart ignores "yaxis_min"'),
        ("bar", {"params": {"disabled_categories": "c"}}, 'Nothing was hidden for "c"'),
        ("bar", {"params": {"yaxis_min": 2}}, "cuts off 1 of the 2 values"),
        ("pie", {"m": [1, 1]}, 'not drawn: "m"'),
        ("pie", {"n": [1, None]}, 'No slice is drawn for "b"'),
    ],
)
def test_what_is_left_out_is_said(generate, chart_type, arguments, warning):
    (said,) = generate(chart_type, ["a", "b"], **{"n": [1, 3]} | arguments)["warnings"]
    assert warning in said
