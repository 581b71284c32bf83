import asyncio
import itertools

import pytest

from harness import write_csv
from pandas_mcp_core.mcp_front import _Ascent
from pandas_mcp_core.workspace.call import Step


@pytest.fixture
def path(tmp_path):
    return write_csv(tmp_path / "slow.csv", [["n"], [1]])


async def test_a_slow_read_reports_progress(mcp, path, parses):
    messages = asyncio.Queue()

    async def on_progress(progress, total, message):
        messages.put_nowait(message)

    with parses.held():
        slow = asyncio.create_task(mcp.call("read_metadata_tool", file_path=path, on_progress=on_progress))
        async with asyncio.timeout(20):
            while await messages.get() != "Reading slow.csv":
                pass
    assert (await slow)["data"]["rows"] == 1


async def test_a_slow_read_blocks_no_other_call(mcp, path, tmp_path, parses):
    with parses.held() as (started, _):
        slow = asyncio.create_task(mcp.call("read_metadata_tool", file_path=path))
        assert await asyncio.to_thread(started.wait, 20)
        other = await mcp.call("read_metadata_tool", file_path=write_csv(tmp_path / "quick.csv", [["n"], [1], [2]]))
        assert (other["data"]["rows"], slow.done()) == (2, False)
    assert (await slow)["data"]["rows"] == 1


def test_progress_always_rises():
    steps = [(0, None), (0, None), (5, 10), (5, 10), (10, 10), (10, 10), (1, 50), (0, 50), (0, None), (60, 50)]
    ascent = _Ascent()
    sent = [ascent.of(Step(done, total, "")) for done, total in steps]
    assert all(earlier < later for (earlier, _), (later, _) in itertools.pairwise(sent))
    assert all(total is None or progress <= total for progress, total in sent)
    assert sent[2] == (50, 100)
