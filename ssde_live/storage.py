"""Writes that a crash or a full disk cannot leave half done."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ssde_live.errors import StorageError


def write_atomically(path: Path, data: bytes, *, mode: int = 0o644) -> None:
    with _writing(path), tempfile.TemporaryDirectory(dir=path.parent, prefix=".new-") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            draft.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def keep_copy(path: Path) -> Path | None:
    """Copy a file that is about to be replaced to the first free `NAME.N.bak`. None if there is no file."""
    with _writing(path):
        if not path.exists():
            return None
        copy = _free_backup(path)
        write_atomically(copy, path.read_bytes(), mode=path.stat().st_mode & 0o777)
    return copy


def move_aside(path: Path) -> Path:
    with _writing(path):
        return path.rename(_free_backup(path))


def remove(path: Path) -> None:
    with _writing(path):
        path.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Fail now, if writing `path` would fail later."""
    if path.is_dir():
        raise StorageError(f"Cannot write {path}: it is a folder. Give a file's name.")
    with _writing(path), tempfile.TemporaryFile(dir=path.parent, buffering=0) as probe:
        probe.write(b"\0")


def _free_backup(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. Check the folder's permissions and free space."
        ) from None
