"""Chart pages, written by the tool and opened in headless Chromium."""

import json
import re
from pathlib import Path

import pytest

from pandas_mcp_core.tools.chartjs import generate_chartjs_tool
from pandas_mcp_core.workspace.call import Call


@pytest.fixture
def generate(workspace):
    """The tool's reply for `labels` and one keyword for each series, with the page's description as "chart"."""

    def run(chart_type, labels, label_type="string", title="Sales", params=None, **series):
        columns = [{"name": "Label", "type": label_type, "examples": labels}]
        columns += [{"name": name, "type": "number", "examples": values} for name, values in series.items()]
        arguments = {"data": {"columns": columns}, "chart_types": [chart_type], "title": title}
        reply = generate_chartjs_tool.run(workspace, Call(), arguments | {"request_params": params}).data
        if "html_path" in reply:
            page = Path(reply["html_path"]).read_text(encoding="utf-8")
            reply["chart"] = json.loads(re.search(r'id="description">(.*?)</script>', page)[1])
        return reply

    return run


class ChartPage:
    def __init__(self, page):
        self.page = page

    def read(self, expression):
        """A JavaScript expression, in which `chart` is the live Chart.js object."""
        return self.page.evaluate(f"() => {{ const chart = Object.values(Chart.instances)[0]; return {expression}; }}")

    def pixels(self):
        return hash(self.read("chart.canvas.toDataURL()"))

    def ticks(self, axis):
        return self.read(f"chart.scales.{axis}.ticks.map((tick) => [tick.label].flat().join(' '))")

    def set(self, control, value):
        field = self.page.locator(f"#{control}")
        if isinstance(value, bool):
            field.set_checked(value)
        elif field.evaluate("(field) => field.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(str(value))


@pytest.fixture
def show(open_page):
    """Open a reply's page."""

    def show_chart(reply, width=900, **options):
        assert reply["status"] == "SUCCESS", reply
        return ChartPage(open_page(reply["html_path"], width, **options))

    return show_chart
