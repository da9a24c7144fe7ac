"""What a release and an index have in common: each is a folder that never changes, described by a JSON file."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from zhudag.errors import ZhudagError
from zhudag_events import describe_invalid

LISTING = "index.json"  # of an index's shards
_LISTING_OPENS = re.compile(rb'\{\s*"format": \d+,\s*"shards"')


def is_index(path: Path) -> bool:
    """Whether the folder is meant as an index, whole or not. Other programs also write files named index.json."""
    if any(path.glob("*/name_starts.npy")):
        return True
    if not (path / LISTING).is_file():
        return False
    with (path / LISTING).open("rb") as file:
        return bool(_LISTING_OPENS.match(file.read(100)))


def is_taken(folder: Path) -> bool:
    """Whether anything but an empty folder has this name."""
    return folder.exists() and (not folder.is_dir() or any(folder.iterdir()))


def read_description(folder: Path, name: str, kind: str, newest_format: int) -> dict[str, Any]:
    """The fields of the JSON file `name`, unless its format is too new. Call it within `reporting_damage`."""
    fields = json.loads((folder / name).read_bytes())
    if not isinstance(fields, dict) or not isinstance(fields.get("format"), int):
        raise ValueError(f"{name} names no format")
    if fields["format"] > newest_format:
        raise ZhudagError(f"{folder} is in {kind} format {fields['format']}, which is too new. Upgrade zhudag.")
    return fields


@contextmanager
def reporting_damage(folder: Path, kind: str, remedy: str) -> Iterator[None]:
    """Turn a failure to read the folder into a message for the user."""
    try:
        yield
    except PermissionError as error:
        raise ZhudagError(f"{error.filename} cannot be read. Check its permissions.") from None
    except (OSError, ValueError, RecursionError) as error:
        cause = describe_invalid(error) if isinstance(error, ValidationError) else error
        raise ZhudagError(f"The {kind} in {folder} is damaged ({cause}). {remedy}") from None
