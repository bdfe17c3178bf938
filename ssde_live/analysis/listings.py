"""Lists of recordings: those in a folder, and those in a CSV file as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path

from ssde_live.errors import DataError
from ssde_live.sources.files import SUFFIXES

_FILE_COLUMNS = {"file", "filename", "file_name", "path"}


def audio_files(folder: Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """At any depth, in order of name, without hidden files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )


def read_table(path: Path) -> list[dict[str, str]]:
    """Rows under the header that names a `file` column. "Distance (m)" is keyed as `distance_m`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        for number, line in enumerate(text.split("\n")):
            for delimiter in ",;\t":
                header = [_column(cell) for cell in next(csv.reader([line], delimiter=delimiter))]
                if "file" in header:
                    rest = io.StringIO("".join(text.split("\n", number + 1)[number + 1 :]))
                    rows = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
                    return [_row(path, header, row) for row in rows if "".join(row).strip()]
    except csv.Error as error:
        raise DataError(f"{path} cannot be read as CSV ({error}). Save it as 'CSV UTF-8'.") from None
    raise DataError(f"{path} has no column named 'file'. Add a header row that names the columns.")


def _column(cell: str) -> str:
    name = re.sub(r"\W+", "_", cell.lower()).strip("_")
    return "file" if name in _FILE_COLUMNS else name


def _row(path: Path, header: list[str], cells: list[str]) -> dict[str, str]:
    row = dict(zip(header, [cell.strip() for cell in cells] + [""] * len(header), strict=False))
    if "".join(cells[len(header) :]).strip():
        raise DataError(
            f"{path}, row '{row['file']}': it has more cells than the header. "
            "Write decimals with a point, or put the value in quotes."
        )
    return row | {"file": row["file"].replace("\\", "/")}
