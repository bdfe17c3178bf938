"""recording.json: what a folder was recorded with, what is planned, and what each position gave."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from ssde_live import storage
from ssde_live.errors import ConfigError, DataError
from ssde_live.limits import MAX_CLIPS
from ssde_live.recorder.positions import MAX_POSITIONS, Position, parse_position
from ssde_live.urls import upgraded_name

NAME = "recording.json"


def _tidy(text: str) -> str:
    try:
        return spelling(parse_position(text))
    except ConfigError as error:
        raise ValueError(error) from None


def spelling(position: Position) -> str:
    return f"{position.distance_m:g}@{position.place}"


class Outcome(BaseModel, extra="forbid"):
    clips: int = 0
    clipped: int = 0
    snr_db: dict[int, float | None] = {}  # by channel


class Manifest(BaseModel, extra="forbid"):
    format_version: Literal[1] = 1
    input_name: Annotated[str, AfterValidator(upgraded_name)]
    channels: tuple[Annotated[int, Field(ge=1)], ...] = Field(min_length=1)
    rate_hz: int
    clips_per_position: int = Field(ge=1, le=MAX_CLIPS)
    positions: dict[Annotated[str, AfterValidator(_tidy)], Outcome] = Field(max_length=MAX_POSITIONS)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        path = folder / NAME
        try:
            return cls.model_validate_json(path.read_text("utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise DataError(f"Cannot read {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise DataError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except ValidationError as error:
            problem = error.errors()[0]
        if problem["loc"] == ("format_version",) and isinstance(problem["input"], int):
            raise DataError(f"{path} has format {problem['input']!r}, and this release reads 1. Upgrade it.")
        cause = ": ".join([*map(str, problem["loc"]), problem["msg"]])
        raise DataError(
            f"{path} is damaged ({cause}). Mend or delete it: the clips are kept, and still count."
        )

    def save(self, folder: Path) -> None:
        storage.write_atomically(folder / NAME, f"{self.model_dump_json(indent=2)}\n".encode())
