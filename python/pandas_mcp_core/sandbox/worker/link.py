"""A worker's line to the supervisor."""

import threading
from typing import Any

from pandas_mcp_core.errors import Error
from pandas_mcp_core.sandbox.channel import Channel, Message


class Link:
    """Requests from any of the worker's threads, one at a time."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._turn = threading.Lock()

    def ask(self, request: str, **arguments: Any) -> tuple[Message, list[int]]:
        """The answer and its descriptors, which are the caller's to close. A refusal is raised as an `Error`."""
        with self._turn:
            self._channel.send({"request": request, **arguments})
            answer, descriptors = self._channel.receive()
        if "refused" in answer:
            raise Error(answer["refused"], answer["message"])
        return answer, descriptors

    def finish(self, outcome: Message) -> None:
        """Send the last message. The turn is kept, so that a thread left running cannot follow it with another."""
        self._turn.acquire()
        self._channel.send({"request": "finish", **outcome})
