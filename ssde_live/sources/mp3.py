"""Feeds an MP3 file to libsndfile through a pipe.

Given the file itself, libsndfile guesses the length of an MP3 that does not state one from its first
frame, and silently stops there. From a pipe it reads to the end.
"""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_TAG_HEADER_BYTES = 10


@contextmanager
def piped(path: Path) -> Iterator[int]:
    """The descriptor to decode from."""
    reader, writer = os.pipe()
    threading.Thread(target=_feed, args=(path, writer), daemon=True).start()
    try:
        yield reader
    finally:
        os.close(reader)


def _feed(path: Path, writer: int) -> None:
    # The reader may leave early; and if the file fails, the reader sees it end too soon.
    with suppress(OSError), os.fdopen(writer, "wb") as pipe, path.open("rb") as file:
        # On a pipe, libsndfile cannot skip a large tag, such as cover art.
        while (header := file.read(_TAG_HEADER_BYTES)).startswith(b"ID3"):
            file.seek(sum(byte << 7 * place for place, byte in enumerate(header[:5:-1])), os.SEEK_CUR)
        pipe.write(header)
        shutil.copyfileobj(file, pipe)
