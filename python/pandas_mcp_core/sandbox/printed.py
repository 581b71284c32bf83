"""What a worker printed: its beginning and its end, in bounded memory."""

from pandas_mcp_core.tools.reply import encode

# The longest character in UTF-8.
_BYTES_PER_CHAR = 4


class Printed:
    def __init__(self, max_chars: int) -> None:
        self._keep = max_chars * _BYTES_PER_CHAR
        self._head = bytearray()
        self._tail = bytearray()
        self.total_bytes = 0

    def add(self, data: bytes) -> None:
        self.total_bytes += len(data)
        free = self._keep - len(self._head)
        self._head += data[:free]
        self._tail += data[free:]
        del self._tail[: -self._keep]

    def text(self, room: int) -> tuple[str, int]:
        """Text whose JSON form takes about `room` characters at most, and how many of the bytes it shows."""
        kept = (self._head + self._tail).decode(errors="replace")
        if not kept or (self.total_bytes <= 2 * self._keep and len(encode(kept)) <= room):
            return kept, self.total_bytes
        half = min(room, len(kept)) // 2
        while True:
            start, end = kept[:half], kept[len(kept) - half :]
            shown = len(start.encode()) + len(end.encode())
            text = f"{start}\n… {max(self.total_bytes - shown, 0):,} bytes left out …\n{end}"
            if (length := len(encode(text))) <= room or half <= 0:
                return text, shown
            half = min(half - 1, half * max(room, 0) // length)
