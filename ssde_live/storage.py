"""Writes that a crash or a full disk cannot leave half done, and folders that one process keeps private."""

import fcntl
import itertools
import logging
import os
import re
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ssde_live.errors import StorageError

_NOT_OWNER = stat.S_IRWXG | stat.S_IRWXO

log = logging.getLogger(__name__)


def write_atomically(path: Path, data: bytes, *, mode: int | None = None) -> None:
    """Without `mode`, the umask decides who may read the file."""
    with _writing(path), tempfile.TemporaryDirectory(dir=path.parent, prefix=".new-") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            if mode is not None:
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


@contextmanager
def claimed(folder: Path, *, own_names: str, refusal: str) -> Iterator[None]:
    """Keep other processes that claim `folder` out of it, and other users out of what is stored there.

    `own_names` is a regular expression for what this program keeps at the folder's top. Whatever the process
    creates meanwhile is private, by whichever library. A folder that cannot be made is left for the first
    write to report.
    """
    with ExitStack() as stack:
        stack.callback(os.umask, os.umask(_NOT_OWNER))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # The lock is on the folder itself, so it needs no free space and cannot go stale.
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _make_private(folder, own_names)
        except BlockingIOError:
            raise StorageError(refusal) from None
        except OSError as error:
            log.warning("Cannot make %s private: %s.", error.filename or folder, error.strerror)
        yield


def _make_private(folder: Path, own_names: str) -> None:
    entries = list(folder.iterdir())
    own = [entry for entry in entries if re.fullmatch(own_names, entry.name) and not entry.is_symlink()]
    paths = [path for entry in own for path in (entry, *entry.rglob("*")) if not path.is_symlink()]
    # A folder that has other uses, such as a home or /tmp, keeps its mode.
    if own == entries and not folder.stat().st_mode & stat.S_ISVTX:
        paths.append(folder)
    for path in paths:
        if (mode := stat.S_IMODE(path.stat().st_mode)) & _NOT_OWNER:
            path.chmod(mode & ~_NOT_OWNER)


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
