"""The table in docs/speed.md. Each module's `measure(folder)` yields its rows."""

from typing import NamedTuple


class Row(NamedTuple):
    what: str
    measured: str
    beside: str = ""

    def __str__(self):
        return f"| {' | '.join(self)} |"
