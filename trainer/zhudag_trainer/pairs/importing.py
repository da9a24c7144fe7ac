"""Turns a file or a folder into pairs, and says what it left out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from zhudag.errors import ZhudagError
from zhudag.ingest.readers.tables import column_name
from zhudag_events import Source, describe_invalid
from zhudag_trainer.pairs.folders import read_folders
from zhudag_trainer.pairs.pair import Dropped, Imported, Pair
from zhudag_trainer.pairs.screening import Screen
from zhudag_trainer.pairs.tables import NAME_THE_SIDES, read_table, side_columns

_NAME_THE_SOURCE = (
    "Give --source (to `models promote`: --ocr-pairs or --typed-pairs),"
    " or write `noisy`, `clean` and a `source` of ocr, pdf, epub or typed"
)


def load_pairs(path: str | Path, source: Source | None = None) -> Imported:
    """The usable pairs of a file or a folder, in order and never none. `source` supplies or overrides each pair's."""
    path = Path(path)
    if not path.exists():
        raise ZhudagError(f"There is no {path}. Name a file or a folder of pairs.")
    imported, screen = Imported([], []), Screen()
    for number, row in enumerate(read_folders(path) if path.is_dir() else read_table(path), 1):
        if isinstance(row, Dropped):
            imported.dropped.append(row)
            continue
        place, fields = row
        try:
            pair = _pair(fields, f"{path.name}#{number}", source)
        except ValueError as error:
            cause = describe_invalid(error) if isinstance(error, ValidationError) else error
            raise ZhudagError(f"{path}, {place}: {cause}.") from None
        if reason := screen.reason_to_drop(pair.noisy, pair.clean):
            imported.dropped.append(Dropped(place, reason))
        else:
            imported.pairs.append(pair)
    if not imported.pairs:
        found = imported.summary() if imported.dropped else "it is empty"
        raise ZhudagError(f"{path} has no usable pair: {found}. Each pair is one text in Tibetan Unicode, twice.")
    return imported


def _pair(row: Mapping[str, Any], default_id: str, source: Source | None) -> Pair:
    fields = {column_name(key): value for key, value in row.items()}
    if not (sides := side_columns(fields)):
        raise ValueError(f"this is not a pair. {NAME_THE_SIDES}")
    noisy, clean = ("" if (text := fields.pop(side)) is None else text for side in sides)
    # With the sides taken out, a `source` that is left says where the text came from.
    labels = {name: _label(fields.get(name)) for name in ("id", "doc", "source", "engine", "script")}
    if not (origin := source or labels["source"].lower()):
        raise ValueError(f"nothing says whether the text is OCR or typed. {_NAME_THE_SOURCE}")
    given = {name: label for name, label in labels.items() if label}
    spans = listed if isinstance(listed := fields.get("confidences"), list) else []  # a CSV's cell holds no spans
    pair = Pair.model_validate(
        {"id": default_id, **given, "source": origin, "noisy": noisy, "clean": clean, "confidences": spans}
    )
    if any(not span.start <= span.end <= len(pair.noisy) for span in pair.confidences):
        raise ValueError("a span of `confidences` is not within the noisy side. Count its offsets in code points")
    return pair


def _label(value: object) -> str:
    return "" if value is None else str(value).strip()
