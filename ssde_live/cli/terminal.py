"""Text for people. Names come from users and devices, so they are never taken as control codes."""

import logging
import sys
import time

from ssde_live.urls import redacted


def printable(text: object) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def print_error(error: object) -> None:
    print(f"Error: {printable(redacted(str(error)))}", file=sys.stderr)


def await_start(task: str, countdown_s: int) -> bool:
    """Wait for Enter, and count down. False if standard input has ended."""
    print(f"\nPress Enter, then {task}.", flush=True)
    if not sys.stdin.readline():
        return False
    for left_s in range(countdown_s, 0, -1):
        print(f"{left_s}... ", end="", flush=True)
        time.sleep(1)
    return True


class _LineHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            # sys.stderr is looked up each time: a live display swaps it, to keep lines above itself.
            print(redacted(self.format(record)), file=sys.stderr, flush=True)
        except OSError:
            self.handleError(record)


class _LineFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return f"{record.levelname.lower()}: {printable(record.message)}"


def start_logging(level: str) -> None:
    handler = _LineHandler()
    handler.setFormatter(_LineFormatter())
    logging.basicConfig(handlers=[handler])
    # Only our own: the libraries' debug lines hold request headers, and so the token.
    logging.getLogger("ssde_live").setLevel(level.upper())
