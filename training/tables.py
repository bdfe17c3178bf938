"""Tables in and out: CSV as spreadsheets save it, and Markdown."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from ssde_live.errors import DataError

_FILE_COLUMNS = {"file", "filename", "file_name", "path"}


def read_table(path: Path) -> list[dict[str, str]]:
    """Rows under the header that names a `file` column. "Distance (m)" is keyed as `distance_m`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    for number, line in enumerate(text.split("\n")):
        for delimiter in ",;\t":
            header = [_column(cell) for cell in next(csv.reader([line], delimiter=delimiter))]
            if "file" in header:
                rest = io.StringIO(text.split("\n", number + 1)[-1] if "\n" in text.strip() else "")
                rows = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
                return [_row(path, header, row) for row in rows if "".join(row).strip()]
    raise DataError(f"{path} has no column named 'file'. Add a header row that names the columns.")


def markdown_table(header: list[str], rows: Iterable[list[str]]) -> str:
    cells = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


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
