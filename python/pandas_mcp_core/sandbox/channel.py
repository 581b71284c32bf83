"""Messages between the supervisor and its processes: JSON objects, each with any descriptors that go with it."""

import json
import select
import socket
import struct
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

Message = dict[str, Any]

# Room for the largest honest message: a reply with all its images, or the layout of a very wide frame.
MAX_MESSAGE_BYTES = 16 << 20
MAX_DESCRIPTORS = 16
_LENGTH = struct.Struct("!I")


class ChannelClosedError(Exception):
    """The other process has gone."""


class BadMessageError(Exception):
    """The other process sent something that the protocol does not allow."""


class Channel:
    """One end of a connected pair of Unix sockets."""

    def __init__(self, end: socket.socket, *, trusted: bool) -> None:
        """Descriptors are taken only from a `trusted` peer; the kernel drops anyone else's."""
        self._socket = end
        self._trusted = trusted

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def has_message(self, within_seconds: float) -> bool:
        return bool(select.select([self._socket], [], [], within_seconds)[0])

    def send(self, message: Message, descriptors: Sequence[int] = ()) -> None:
        body = json.dumps(message).encode()
        data = _LENGTH.pack(len(body)) + body
        try:
            sent = socket.send_fds(self._socket, [data], descriptors) if descriptors else 0
            if sent < len(data):
                self._socket.sendall(data[sent:])
        except ConnectionError:
            raise ChannelClosedError from None

    def receive(self, wait: Callable[[], None] = lambda: None) -> tuple[Message, list[int]]:
        """The next message. `wait` is called before each read, to do other work until there is something to read."""
        descriptors: list[int] = []
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size, descriptors, wait))
        if length > MAX_MESSAGE_BYTES and not self._trusted:
            raise BadMessageError
        body = self._read(length, descriptors, wait)
        try:
            message = json.loads(body, parse_constant=_refuse)
        except (ValueError, RecursionError):
            raise BadMessageError from None
        if not isinstance(message, dict):
            raise BadMessageError
        return message, descriptors

    def _read(self, length: int, descriptors: list[int], wait: Callable[[], None]) -> bytearray:
        data = bytearray()
        while missing := length - len(data):
            wait()
            try:
                if self._trusted:
                    piece, received, _, _ = socket.recv_fds(self._socket, missing, MAX_DESCRIPTORS)
                    descriptors += received
                else:
                    piece = self._socket.recv(missing)
            except ConnectionError:
                raise ChannelClosedError from None
            if not piece:
                raise ChannelClosedError
            data += piece
        return data


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def field(message: Message, name: str, *kinds: type) -> Any:
    """A value from an untrusted message, if it is of one of these kinds. A missing one counts as None."""
    value = message.get(name)
    if type(value) not in kinds:
        raise BadMessageError
    return value
