"""The matplotlib backend of a worker: Agg, with `plt.show()` setting figures aside for the reply."""

from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

from pandas_mcp_core.sandbox.worker import figures


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        """`figure.show()` leaves the figure open, and open figures are in the reply."""

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        figures.set_aside()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
