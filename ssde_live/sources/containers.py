"""What a recording's own framing says and FFmpeg does not: that it is cut short, stale or joined to another.

Each function takes an open regular file, and FFmpeg's name for its format.
"""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO, Literal

# Recorders that write to a pipe leave a size of about 2 or 4 GiB in place of the real one.
_PLACEHOLDERS = (range(0x7F000000, 0x80000100), range(0xFFFFF000, 2**32))
_OGG_PAGE_BYTES = 65_307  # at most (RFC 3533)
_FIRST_BYTES = {"wav": re.compile(rb"RIFF....WAVE", re.DOTALL), "ogg": re.compile(rb"OggS\x00\x02\x00{8}")}
_SEARCH_BYTES = 1 << 20


def is_cut_short(file: BinaryIO, format_name: str, start: int) -> bool:
    """Whether the recording that begins at byte `start` says that it is longer than the file."""
    match format_name:
        case "wav":
            _, stated = _wav_data(file, start)
            # Some recorders count the header into the size of the data.
            return start + stated > _size(file) and not any(stated in span for span in _PLACEHOLDERS)
        case "w64":
            return 2**62 > _number(file, start + 16, 8, "little") > _size(file)
        case "ogg":
            return _ogg_end(file) > _size(file)
        case "matroska,webm":
            return _matroska_end(file) > _size(file)
        case "mov,mp4,m4a,3gp,3g2,mj2":
            return any(kind in (b"mdat", b"moof") and end > _size(file) for kind, end in _mp4_boxes(file))
    return False


def is_stale_wav(file: BinaryIO, start: int) -> bool:
    """Whether audio goes on past the size in the header, as it does when a recorder was killed."""
    first, stated = _wav_data(file, start)
    end = first + stated
    if not first or end + 1 >= _size(file):
        return False
    for place in {end, end + stated % 2}:  # not every writer pads an odd size
        name, size = _read(file, place, 4), _number(file, place + 4, 4, "little")
        is_chunk = re.fullmatch(rb"[\w ]{4}", name) and place + 8 + size <= _size(file)
        if is_chunk or name.startswith((b"ID3", b"TAG", b"RIFF")):
            return False
    return True


def next_start(file: BinaryIO, format_name: str, after: int) -> int | None:
    """Where another recording begins, if files were joined. In other formats, FFmpeg reads on by itself."""
    if first_bytes := _FIRST_BYTES.get(format_name):
        for place in range(after, _size(file), _SEARCH_BYTES):
            if found := first_bytes.search(_read(file, place, _SEARCH_BYTES + 16)):
                return place + found.start()
    return None


def _wav_data(file: BinaryIO, start: int) -> tuple[int, int]:
    """The first byte of the samples and their stated size, or zeros."""
    order: Literal["big", "little"] = "big" if _read(file, start, 4) == b"RIFX" else "little"
    place, long_size = start + 12, None
    while (name := _read(file, place, 4)).strip(b"\0"):
        size = _number(file, place + 4, 4, order)
        if name == b"ds64":  # RF64 (EBU Tech 3306)
            long_size = _number(file, place + 16, 8, order)
        if name == b"data":
            return place + 8, size if long_size is None else long_size
        place += 8 + size + size % 2
    return 0, 0


def _ogg_end(file: BinaryIO) -> int:
    tail = max(_size(file) - _OGG_PAGE_BYTES, 0)
    page = tail + _read(file, tail, _OGG_PAGE_BYTES).rfind(b"OggS\0")
    if page < tail:
        return 0
    segments = _number(file, page + 26, 1, "big")
    return page + 27 + segments + sum(_read(file, page + 27, segments))


def _matroska_end(file: BinaryIO) -> int:
    """By the size of its Segment element (RFC 9559), or 0 for a stream that states none."""
    place = _read(file, 0, 1024).find(b"\x18\x53\x80\x67") + 4
    width = 9 - _number(file, place, 1, "big").bit_length()
    unknown = (1 << 7 * width) - 1
    size = _number(file, place, width, "big") & unknown
    return 0 if place < 4 or size == unknown else place + width + size


def _mp4_boxes(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """The kind and end of each box at the top level (ISO/IEC 14496-12)."""
    place = 0
    while size := _number(file, place, 4, "big"):
        if size == 1:
            size = _number(file, place + 8, 8, "big")
        yield _read(file, place + 4, 4), place + size
        place = min(place + max(size, 8), _size(file))


def _number(file: BinaryIO, place: int, width: int, order: Literal["big", "little"]) -> int:
    return int.from_bytes(_read(file, place, width), order)


def _read(file: BinaryIO, place: int, size: int) -> bytes:
    return os.pread(file.fileno(), size, place)  # it leaves the position, which FFmpeg may share


def _size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size
