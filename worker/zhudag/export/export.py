"""One export: which pages go to which files. It reads the store as of one moment."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, Protocol

from sqlalchemy import Connection

from zhudag import samples
from zhudag.errors import ZhudagError
from zhudag.export import formats
from zhudag.export.selection import Level, applied
from zhudag.store.decisions.reconcile import Annotation
from zhudag.store.decisions.terms import list_terms
from zhudag.store.keys import key_of
from zhudag.store.page_state import PageState
from zhudag.store.queries import find_volume, read_volume, volume_names

Format = Literal["text", "tei", "jsonl", "pairs", "terms"]

_WRITERS: dict[Format, tuple[formats.Writer, str]] = {
    "text": (formats.write_text, ".txt"),
    "tei": (formats.write_tei, ".xml"),
    "jsonl": (formats.write_json_lines, ".jsonl"),
    "pairs": (formats.write_pairs, ".jsonl"),
}
_SAMPLE = "sample"  # the volume that `zhudag demo` leaves in a store
_PLAIN_NAME = re.compile(r"[^\x00-\x20<>:\"/\\|?*.~-][^\x00-\x1f<>:\"/\\|?*]{0,59}")


class Destination(Protocol):
    def check(self, path: Path) -> None:
        """Raise `ZhudagError` if the file may not be written."""

    def open(self, path: Path | None) -> AbstractContextManager[BinaryIO]: ...


@dataclass
class Tally:
    pages: int = 0
    applied: int = 0
    undecided: int = 0  # edits that were left out because they are still open
    outdated: int = 0  # pages with decisions on another text
    demo: bool = False  # whether the demo's sample was left out


def format_of(out: Path | None) -> Format:
    by_suffix: dict[str, Format] = {"": "text", ".txt": "text", ".xml": "tei", ".jsonl": "jsonl"}
    suffix = out.suffix.lower() if out and not out.is_dir() else ""
    if suffix not in by_suffix:
        raise ZhudagError(f"Cannot tell the format from {suffix}. Use .txt, .xml or .jsonl, or give --format.")
    return by_suffix[suffix]


def export_terms(connection: Connection, out: Path | None, destination: Destination) -> int:
    terms = sorted(each.term for each in list_terms(connection))
    if out:
        destination.check(out)
    with destination.open(out) as stream:
        stream.write("".join(f"{term}\n" for term in terms).encode())
    return len(terms)


def export_pages(
    connection: Connection,
    form: Format,
    level: Level,
    volumes: Sequence[str],
    out: Path | None,
    destination: Destination,
    advance: Callable[[int], None],
) -> Tally:
    """An `out` that is a folder, or has no suffix and does not exist, gets a file for each volume."""
    chosen = [find_volume(connection, name) for name in dict.fromkeys(volumes)]
    every = [] if chosen else volume_names(connection)
    demo = len(every) > 1 and _SAMPLE in every and _is_the_demo(connection)
    names = [volume["name"] for volume in chosen] or [name for name in every if not (demo and name == _SAMPLE)]
    if not names:
        raise ZhudagError("The store has no pages yet. Fill it with `zhudag correct INPUT --store` or `zhudag store`.")
    if form == "pairs" and level != "accepted":
        raise ZhudagError("Pairs hold exactly what reviewers accepted. Leave out --apply.")
    if form == "pairs" and not (names := [name for name in names if find_volume(connection, name)["reviewed"]]):
        raise ZhudagError("No page is marked as reviewed, so there are no pairs. Mark some in `zhudag review`.")

    def read(some: Sequence[str], tally: Tally) -> Iterator[tuple[PageState, list[Annotation]]]:
        for name in some:
            for state in read_volume(connection, name, only_reviewed=form == "pairs"):
                annotations = applied(state, level)
                tally.pages += 1
                tally.applied += len(annotations)
                tally.undecided += sum(not m.decision for m in state.annotations) - sum(
                    not m.decision for m in annotations
                )
                tally.outdated += bool(state.outdated)
                yield state, annotations
                if tally is total:
                    advance(1)

    total, (write, suffix) = Tally(demo=demo), _WRITERS[form]
    files = [(path, some, write, total) for path, some in _files(form, names, out, suffix)]
    if form == "tei":
        beside = [(path, some) for path, some, *_ in files if path and (path.is_file() or not path.exists())]
        files += [
            (path.with_suffix(".provenance.jsonl"), some, formats.write_provenance, Tally()) for path, some in beside
        ]
    for path, *_ in files:
        if path:
            destination.check(path)
    for path, some, write, tally in files:
        with destination.open(path) as stream:
            write(stream, some[0], read(some, tally))
    return total


def _is_the_demo(connection: Connection) -> bool:
    """A user's own volume may have that name too."""
    ids = {json.loads(line)["id"] for line in samples.PAGES.read_bytes().splitlines()}
    return all(state.page.id in ids for state in read_volume(connection, _SAMPLE))


def _files(form: Format, names: list[str], out: Path | None, suffix: str) -> list[tuple[Path | None, list[str]]]:
    if out and (out.is_dir() or not (out.suffix or out.exists())):
        out.mkdir(parents=True, exist_ok=True)
        folded = Counter(name.casefold() for name in names)
        return [(out / (_file_name(name, folded[name.casefold()] == 1) + suffix), [name]) for name in names]
    if form == "tei" and len(names) > 1:
        raise ZhudagError(
            f"A TEI file holds one volume, and there are {len(names):,}. Give -o a folder, or pick one with --volume."
        )
    return [(out, names)]


def _file_name(volume: str, unique: bool) -> str:
    """A name that is no plain file name gets a hash after it, so that two volumes never share a file."""
    if unique and _PLAIN_NAME.fullmatch(volume):
        return volume
    plain = re.sub(r"[^\w\u0f00-\u0fff]+", "_", volume).strip("_")[-50:]
    return f"{plain}-{key_of(volume).hex()[:12]}".lstrip("-")
