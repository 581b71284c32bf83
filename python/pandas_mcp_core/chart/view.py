"""How a page opens: `request_params` applied to a description, and a check that the result shows something true."""

import difflib
import json
import re
from collections.abc import Mapping
from typing import Any

from pandas_mcp_core.chart.description import Description
from pandas_mcp_core.chart.page import read_asset
from pandas_mcp_core.chart.values import as_label, as_number, invalid, quote, quote_some

_FILTERS = ("disabled_categories", "disabled_series")
_SWITCH = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


def apply_params(chart: Description, params: Mapping[str, object], warnings: list[str]) -> None:
    """Each value may be given bare or in a list. What has no effect is named in `warnings`."""
    controls = {one["name"]: one for one in json.loads(read_asset("controls.json")) if chart["type"] in one["charts"]}
    known = [*controls, *_FILTERS]
    if unknown := [name for name in params if name not in known]:
        close = difflib.get_close_matches(unknown[0][:60], known, n=1, cutoff=0.8)
        hint = f"Did you mean {close[0]}?" if close else f"It takes {', '.join(known)}."
        warnings.append(f"A {chart['type']} chart ignores {quote_some(unknown)} in request_params. {hint}")
    for name, control in controls.items():
        values = [value for value in _listed(params.get(name)) if value not in (None, "")]
        if len(values) > 1:
            raise invalid(f"request_params.{name} takes one value, not {len(values)}.")
        if values:
            chart["view"][name] = _read_setting(control, values[0])
    _hide(chart, params, warnings)
    _check_shown(chart, warnings)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _read_setting(control: Mapping[str, Any], value: object) -> str | float | bool:
    text = str(value).strip().lower()
    match control["kind"]:
        case "choice":
            if text in control["choices"]:
                return text
            expected = f"one of {', '.join(control['choices'])}"
        case "switch":
            if text in _SWITCH:
                return _SWITCH[text]
            expected = "true or false"
        case "colour":
            if re.fullmatch(r"#([0-9a-f]{3}){1,2}", text):
                return text if len(text) == 7 else "#" + "".join(2 * digit for digit in text[1:])
            expected = 'a colour such as "#1a2b3c"'
        case "range":
            number = as_number(text.removesuffix(control["unit"].strip()))
            if number is not None and control["min"] <= number <= control["max"]:
                return number
            expected = f"a number from {control['min']} to {control['max']}{control['unit']}"
        case _:
            if (number := as_number(value)) is not None:
                return number
            expected = "a number"
    raise invalid(f"request_params.{control['name']} is {quote(value)}. It takes {expected}.")


def _hide(chart: Description, params: Mapping[str, object], warnings: list[str]) -> None:
    labels, names = chart["x"]["labels"], [one["name"] for one in chart["series"]]
    categories, series = ({as_label(value) for value in _listed(params.get(name))} for name in _FILTERS)
    # Callers say "category" for a legend's entries too.
    series |= categories.difference(labels)
    chart["hidden_categories"] = [at for at, label in enumerate(labels) if label in categories]
    chart["hidden_series"] = [at for at, name in enumerate(names) if name in series]
    if unmatched := sorted(series.difference(names)):
        warnings.append(f"Nothing was hidden for {quote_some(unmatched)}: the chart has nothing of that name.")


def _check_shown(chart: Description, warnings: list[str]) -> None:
    hidden = set(chart["hidden_categories"])
    shown = [
        value
        for index, one in enumerate(chart["series"])
        if index not in chart["hidden_series"]
        for at, value in enumerate(one["values"])
        if value is not None and at not in hidden
    ]
    if not shown:
        raise invalid("There is nothing to draw: request_params hides every value.")
    if chart["type"] == "pie":
        _check_pie(chart, shown, warnings)
    start = chart["view"].get("yaxis_min")
    if isinstance(start, float):
        if start >= max(shown):
            raise invalid(f"request_params.yaxis_min must be below the largest value, {as_label(max(shown))}.")
        if below := sum(value < start for value in shown):
            warnings.append(f"yaxis_min cuts off {below} of the {len(shown)} values.")


def _check_pie(chart: Description, shown: list[float], warnings: list[str]) -> None:
    # Hidden slices count too, since a reader can bring them back.
    slices = list(zip(chart["x"]["labels"], chart["series"][0]["values"], strict=True))
    if negative := [label for label, value in slices if value is not None and value < 0]:
        raise invalid(f"A pie cannot show negative values, as at {quote_some(negative)}. Use a bar chart.")
    if not any(shown):
        raise invalid("A pie needs a value above zero. Use a bar chart.")
    if missing := [label for label, value in slices if value is None]:
        warnings.append(f"No slice is drawn for {quote_some(missing)}: the value is missing.")
    if len(shown) > chart["max_slices"]:
        warnings.append(f'The smallest of the {len(shown)} slices are drawn as one, "Other"; a bar chart shows all.')
