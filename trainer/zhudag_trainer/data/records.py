"""Reads the text files that hold clean text and pairs, compressed or not."""

import lzma
import zlib
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from zhudag.errors import ZhudagError
from zhudag.ingest.document import NOT_UTF8
from zhudag.ingest.files import DECOMPRESSORS

Record = TypeVar("Record", bound=BaseModel)

MAX_LINE_CHARACTERS = 32_000_000


def stream_lines(path: Path) -> Iterator[str]:
    """Each line ends in a bare line feed, however it was saved."""
    try:
        unpack = DECOMPRESSORS.get(path.suffix.lower())
        with path.open("rb") as content, TextIOWrapper(unpack(content) if unpack else content, "utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise ZhudagError(
                        f"{path}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters."
                        " Write one page on each line."
                    )
                yield line.removeprefix("\ufeff")  # files joined with cat each bring their own mark
    except UnicodeError:
        raise ZhudagError(f"{path}: {NOT_UTF8}.") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise ZhudagError(f"{path} cannot be read ({error}). Check the path, and that the file is whole.") from None


def numbered_records(path: Path, model: type[Record], holding: str) -> Iterator[tuple[int, Record]]:
    """The records of a JSON Lines file, with their line numbers. `holding` tells the user what a line should hold."""
    for number, line in enumerate(stream_lines(path), 1):
        try:
            if line.strip():
                yield number, model.model_validate_json(line)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join([*map(str, fault["loc"]), fault["msg"]]).partition(" at line ")[0]
            if line.lstrip().startswith("["):
                cause = "this is a JSON array, not JSON Lines (jq -c '.[]' converts it)"
            raise ZhudagError(f"{path}, line {number}: {cause}. Each line is a JSON object with {holding}.") from None


def read_records(path: Path, model: type[Record]) -> Iterator[Record]:
    return (record for _, record in numbered_records(path, model, ", ".join(model.model_fields)))
