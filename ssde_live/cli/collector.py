"""Keeps Python's garbage collector off the objects that live as long as the process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """Scanning what is being imported takes a tenth of a start, and each later scan would delay a frame."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
