"""matplotlib figures as the images of a reply. Code that does not plot never imports matplotlib through here."""

from __future__ import annotations

import base64
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_mcp_core.sandbox.limits import MAX_IMAGE_BYTES, MAX_IMAGE_SIDE, MAX_IMAGES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_shown: list[Figure] = []


def set_aside() -> None:
    """Keep the open figures and close them, as a window or a notebook would, so that the next plot starts afresh."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        _shown.extend(pyplot.figure(number) for number in pyplot.get_fignums())
        pyplot.close("all")


def figure_of(value: Any) -> Figure | None:
    """The figure that `value` is part of, if it is what a plotting call returns."""
    artist = sys.modules.get("matplotlib.artist")
    if artist is None:
        return None
    if isinstance(value, list | tuple):
        # `plt.plot` gives a list of lines, and `plt.hist` gives its bars last.
        return figure_of(value[-1]) if value and value[-1] is not value else None
    if isinstance(value, np.ndarray | pd.Series) and value.dtype == object and value.size:
        # A grid of axes, or one for each group.
        value = np.asarray(value).flat[0]
    if isinstance(value, artist.Artist) or type(value).__module__.startswith("seaborn."):
        figure: Figure | None = getattr(getattr(value, "figure", None), "figure", None)
        return figure
    return None


def images(returned: Figure | None, work: Path) -> tuple[list[str], int]:
    """PNG images in base64, and how many more there were. With no figure left, the PNG files that the code saved."""
    set_aside()
    drawn = [figure for figure in dict.fromkeys([*_shown, returned]) if figure is not None and _has_content(figure)]
    sources: list[Any] = drawn or sorted(work.rglob("*.png"))
    made = [png for source in sources[:MAX_IMAGES] if (png := (_render if drawn else _shrink)(source))]
    return [base64.b64encode(png).decode() for png in made], max(len(sources) - MAX_IMAGES, 0)


def _has_content(figure: Figure) -> bool:
    # The first child is the background.
    return len(figure.get_children()) > 1


def _render(figure: Figure) -> bytes | None:
    png = io.BytesIO()
    dpi = min(figure.dpi, MAX_IMAGE_SIDE / max(figure.get_size_inches()))
    figure.savefig(png, format="png", dpi=dpi, bbox_inches="tight")
    return _shrink(png)


def _shrink(source: io.BytesIO | Path) -> bytes | None:
    """A PNG within the limits; None if `source` is not an image."""
    from PIL import Image

    try:
        with Image.open(source) as image:
            png = source.getvalue() if isinstance(source, io.BytesIO) else source.read_bytes()
            side = MAX_IMAGE_SIDE
            while len(png) > MAX_IMAGE_BYTES or max(image.size) > MAX_IMAGE_SIDE:
                image.thumbnail((side, side))
                smaller = io.BytesIO()
                image.save(smaller, "png")
                png, side = smaller.getvalue(), side * 3 // 4
            return png if image.format == "PNG" else None
    except (OSError, Image.DecompressionBombError):
        return None
