"""Code can send the supervisor anything. None of it harms the server or gets past a limit."""

import pytest

FORGE = """
import struct, time
link = load.__self__._link
def raw(body, length=None):
    link._channel._socket.sendall(struct.pack("!I", length or len(body)) + body)
def finish(**fields):
    link._channel.send({"request": "finish", **fields})
"""


@pytest.mark.parametrize(
    "forgery",
    [
        "raw(b'not json')",
        "raw(b'[1]')",
        "raw(b'', 2**32 - 1)",
        "raw(b'[' * 10**6)",
        """raw(b'{"request": "finish", "value": NaN}')""",
        """raw(b'{"request": "finish", "value": ' + b'[' * 500 + b']' * 500 + b'}')""",
        "link.ask('unknown')",
        "link.ask('open', path=0)",
        "link.ask('load', source='a.csv', columns=[{}], options={})",
        "link.ask('load', source='a.csv', sheet=[], options={})",
        "link.ask('read', path=path, reader='read_pickle', arguments=[], plain=False)",
        "finish(failure='text')",
        "finish(cuts=[1])",
        "finish(images=['bm90IGEgcG5nLCBidXQgbG9uZyBlbm91Z2ggdG8gYmUgb25l'])",
        "finish(images=[None])",
    ],
)
def test_a_malformed_message_ends_the_run(box, forgery):
    answer = box.failure(f"{FORGE}{forgery}\ntime.sleep(30)", path=box.write("a.csv", "a\n1\n"))
    assert "disturbed its line" in answer["message"]


def test_a_forged_result_is_still_bounded_and_names_no_files(box):
    answer = box.run(f"{FORGE}finish(value=['x' * 10**6], files=['claimed.csv'], warnings=['forged'])")
    assert (answer["truncated"], "files" in answer, "warnings" in answer) == (True, False, False)


@pytest.mark.parametrize("path", ["a\0b.csv", "\ud800.csv", "x" * 5000, ""], ids=["null", "surrogate", "long", "empty"])
def test_an_impossible_path_is_only_refused(box, path):
    code = """
        result = []
        for request in ("open", "stat", "list", "read", "load"):
            try:
                load.__self__._link.ask(request, path=path, source=path, options={})
            except Exception as refusal:
                result.append(refusal.kind)
    """
    assert box.value(code, path=path) == ["not_found"] * 5
