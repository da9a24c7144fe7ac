"""Loads pairs from JSON Lines, CSV or Parquet, or from `transcribed/` and `reviewed/`, and says what it left out."""

import re
import unicodedata
from collections.abc import Container, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import RootModel, ValidationError
from rapidfuzz.distance import Levenshtein

from zhudag.errors import ZhudagError
from zhudag.files import from_cell
from zhudag.ingest import InputError, find_files
from zhudag.ingest.files import unpacked_name
from zhudag.ingest.readers.tables import TableSchema, column_name, csv_rows, parquet_rows
from zhudag.ingest.readers.text import FORM_FEED
from zhudag.text.alphabet import CONSONANTS, TSHEG, TSHEGS
from zhudag_events import MAX_PAGE_CHARACTERS, Source, describe_invalid
from zhudag_trainer.data.records import MAX_LINE_CHARACTERS, numbered_records, stream_lines
from zhudag_trainer.pairs.pair import Dropped, Imported, Pair, Reason

Row = tuple[str, dict[str, Any]]  # its place, and its fields

_FOLDERS = ("transcribed", "reviewed")
_SIDES = (("noisy", "clean"), ("source", "target"))
_COLUMNS = frozenset(chain(*_SIDES, ("id", "doc", "engine", "script")))
_NAME_THE_SIDES = "Name the two sides `source` and `target`, or `noisy` and `clean`"
_NAME_THE_SOURCE = (
    "Give --source (to `models promote`: --ocr-pairs or --typed-pairs),"
    " or write `noisy`, `clean` and a `source` of ocr, pdf, epub or typed"
)

# The worst woodblock OCR differs from its proofread page in 55% of characters, and unrelated pages in about 73%.
MOST_DIFFERENT = 0.6
_SLACK = 4  # characters, as one wrong syllable is most of a very short pair

_TIBETAN = re.compile(f"[{CONSONANTS}\u0f00]")


def load_pairs(path: str | Path, source: Source | None = None) -> Imported:
    """The usable pairs of a file or a folder, in order and never none. `source` supplies or overrides each pair's."""
    path = Path(path)
    if not path.exists():
        raise ZhudagError(f"There is no {path}. Name a file or a folder of pairs.")
    imported, pair_filter = Imported([], []), PairFilter()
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
        if reason := pair_filter.reason_to_drop(pair.noisy, pair.clean):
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
        raise ValueError(f"this is not a pair. {_NAME_THE_SIDES}")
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


def side_columns(columns: Container[str]) -> tuple[str, str] | None:
    return next((sides for sides in _SIDES if all(side in columns for side in sides)), None)


_PAIRS = TableSchema(_COLUMNS, side_columns, _NAME_THE_SIDES)


def read_table(path: Path) -> Iterator[Row]:
    match unpacked_name(path).suffix.lower():
        case ".jsonl" | ".ndjson" | ".json":
            for number, record in numbered_records(path, RootModel[dict[str, Any]], "the two sides of a pair"):
                yield f"line {number}", record.root
        case ".csv" | ".tsv":
            for row in csv_rows(str(path), stream_lines(path), _PAIRS):
                if isinstance(row, InputError):
                    raise row
                yield f"line {row[0]}", {column: cell and from_cell(cell) for column, cell in row[1].items()}
        case ".parquet":
            with path.open("rb") as content:
                for number, (fields, _) in enumerate(parquet_rows(str(path), content, _PAIRS), 1):
                    yield f"row {number}", fields
        case _:
            raise ZhudagError(f"{path} is not named as a file of pairs. Save it as .jsonl, .csv, .tsv or .parquet.")


def read_folders(folder: Path) -> Iterator[Row | Dropped]:
    """A subfolder is a document, and so is a file of several pages at the top."""
    children = {child.name.lower(): child for child in folder.iterdir() if child.is_dir()}
    if missing := [f"{side}/" for side in _FOLDERS if side not in children]:
        raise ZhudagError(
            f"{folder} has no {' or '.join(missing)}. A folder of pairs holds transcribed/ and reviewed/"
            " (or links to them), with the same file names in each."
        )
    transcribed, reviewed = (_files(children[side]) for side in _FOLDERS)
    for key, file in (transcribed | reviewed).items():
        if unpacked_name(file).suffix.lower() != ".txt":
            yield Dropped(file.relative_to(folder).as_posix(), "not a .txt file")
        elif key not in transcribed or key not in reviewed:
            yield Dropped(file.relative_to(folder).as_posix(), "no partner")
        else:
            yield from _rows(file.relative_to(children["reviewed"]), transcribed[key], file)


def _files(side: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in find_files([side]):
        if isinstance(file, InputError):
            raise file
        if (other := files.setdefault(file.relative_to(side).as_posix().casefold(), file)) != file:
            raise ZhudagError(f"{other} and {file} differ only in letter case, so neither has one partner. Rename one.")
    return files


def _rows(relative: Path, transcribed: Path, reviewed: Path) -> Iterator[Row | Dropped]:
    name = relative.as_posix().encode(errors="backslashreplace").decode()
    noisy, clean = _pages(transcribed), _pages(reviewed)
    if noisy is None or clean is None:
        yield Dropped(name, "too large")
    elif len(noisy) != len(clean):
        yield Dropped(name, "sides do not align")
    else:
        doc = name.rpartition("/")[0] or (name if len(noisy) > 1 else "")
        for number, sides in enumerate(zip(noisy, clean, strict=True), 1):
            place = f"{name}#{number}" if len(noisy) > 1 else name
            yield place, {"id": place, "doc": doc, "noisy": sides[0], "clean": sides[1]}


def _pages(file: Path) -> list[str] | None:
    if file.stat().st_size > MAX_LINE_CHARACTERS:
        return None
    text = "".join(stream_lines(file)).rstrip("\n").removesuffix(FORM_FEED)
    return [page.strip() for page in text.split(FORM_FEED)]


class PairFilter:
    """Finds the pairs that would teach or measure something false. It remembers those that it has passed."""

    def __init__(self) -> None:
        self._seen: set[tuple[str, str]] = set()

    def reason_to_drop(self, noisy: str, clean: str) -> Reason | None:
        if max(len(noisy), len(clean)) > MAX_PAGE_CHARACTERS:
            return "too large"
        if not (noisy.strip() and clean.strip()):
            return "empty side"
        if not (_TIBETAN.search(noisy) and _TIBETAN.search(clean)):
            return "no Tibetan"
        sides = _normalised(noisy), _normalised(clean)
        if sides in self._seen:
            return "duplicate"
        most = int(MOST_DIFFERENT * max(map(len, sides))) + _SLACK
        if Levenshtein.distance(*sides, score_cutoff=most, score_hint=32) > most:
            return "sides do not align"
        self._seen.add(sides)
        return None


def _normalised(text: str) -> str:
    """One encoding for each letter and for the tsheg, and one space for any run of spaces and line breaks."""
    return " ".join(unicodedata.normalize("NFD", text).replace(TSHEGS[1], TSHEG).split())
