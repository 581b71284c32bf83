"""A chart as plain JSON: all that the page knows about it."""

from typing import Literal, NotRequired, TypedDict

ChartType = Literal["bar", "line", "pie"]
AxisKind = Literal["category", "number", "time"]

# The eye cannot compare more slices than this; the page folds the small ones into one.
MAX_SLICES = 12


class LabelAxis(TypedDict):
    title: str
    kind: AxisKind
    labels: list[str]
    # Where each label lies, ascending: numbers, or milliseconds since 1970. Without it they are evenly spaced.
    positions: NotRequired[list[float]]


class ValueAxis(TypedDict):
    title: str


class Series(TypedDict):
    name: str
    # One for each label; None is a gap.
    values: list[float | None]


class Description(TypedDict):
    type: ChartType
    title: str
    x: LabelAxis
    y: ValueAxis
    series: list[Series]
    max_slices: int
    # How the page opens, and what Reset returns to: values by control name, and indexes of what is hidden.
    view: dict[str, str | float | bool]
    hidden_series: list[int]
    hidden_categories: list[int]
