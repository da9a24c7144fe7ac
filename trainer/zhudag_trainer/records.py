"""Reads the JSON Lines files that hold clean text and pairs."""

import gzip
import lzma
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TypeVar

from pydantic import BaseModel, ValidationError

from zhudag.errors import ZhudagError

Record = TypeVar("Record", bound=BaseModel)

_OPENERS: dict[str, Callable[..., IO[str]]] = {".xz": lzma.open, ".gz": gzip.open}


def open_text(path: Path) -> IO[str]:
    return _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig", newline="")


def read_records(path: Path, shape: type[Record]) -> Iterator[Record]:
    number = 0
    try:
        with open_text(path) as lines:
            for number, line in enumerate(lines, 1):  # noqa: B007 (the handlers name the line)
                if line.strip():
                    yield shape.model_validate_json(line)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ZhudagError(
            f"{path}, line {number}: {' '.join([*map(str, fault['loc']), fault['msg']])}."
            f" Each line is a JSON object with {', '.join(shape.model_fields)}."
        ) from None
    except (OSError, EOFError, UnicodeError, lzma.LZMAError) as error:
        raise ZhudagError(f"{path} cannot be read as UTF-8 JSON Lines: {error}") from None
