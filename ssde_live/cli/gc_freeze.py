"""Keeps Python's garbage collector off the objects that live as long as the process."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def freezing_imports() -> Iterator[None]:
    """Scanning what is being imported takes a tenth of a start, and each later scan would delay a frame."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.unfreeze)  # or extension modules report what is frozen as leaked
