"""One export: which pages go to which files. It reads the store as of one moment."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from sqlalchemy import Connection

from zhudag import samples
from zhudag.errors import ZhudagError
from zhudag.export.records import PAIR_COLUMNS, page_record, pair_record, provenance_record
from zhudag.export.selection import Level, SelectedPage, select
from zhudag.files import atomic_write, names_a_folder
from zhudag.messages import Progress, no_progress, plural
from zhudag.settings import Settings, load_settings
from zhudag.store import Store
from zhudag.store.decisions.terms import list_terms
from zhudag.store.keys import key_of
from zhudag.store.queries import find_volume, read_volume, volume_names
from zhudag.writers.destination import check_not_in_use
from zhudag.writers.dispatch import check_suffix, format_of, write_pages
from zhudag.writers.text import json_line, write_csv

ExportFormat = Literal["text", "tei", "jsonl", "pairs", "terms"]

_SUFFIXES = {"text": ".txt", "tei": ".xml", "jsonl": ".jsonl", "pairs": ".jsonl", "terms": ".txt"}
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_SAMPLE = "sample"  # the volume that `zhudag demo` leaves in a store
_PLAIN_NAME = re.compile(r"[^\x00-\x20<>:\"/\\|?*.~-][^\x00-\x1f<>:\"/\\|?*]{0,59}")


@dataclass
class ExportSummary:
    format: ExportFormat
    pages: int = 0
    applied: int = 0
    undecided: int = 0  # edits that were left out because they are still open
    outdated: int = 0  # pages with decisions on another text
    terms: int = 0
    demo: bool = False  # whether the demo's sample was left out

    def add(self, page: SelectedPage) -> None:
        self.pages += 1
        self.applied += len(page.applied)
        self.undecided += sum(not each.decision for each in page.state.annotations)
        self.undecided -= sum(not each.decision for each in page.applied)
        self.outdated += bool(page.state.outdated)


def export_store(
    store: Store,
    out: str | Path | BinaryIO,
    *,
    format: ExportFormat | None = None,
    apply: Level = "accepted",
    remove_furniture: bool = False,
    volumes: Sequence[str] = (),
    overwrite: bool = False,
    settings: Settings | None = None,
    progress: Progress = no_progress,
) -> ExportSummary:
    """Write the store's texts, as of one moment. The arguments are the options of `zhudag export`.

    `out` is a file, a binary stream, or a folder for a file a volume.
    """
    target = Path(out) if isinstance(out, str | Path) else out
    is_folder = isinstance(out, str | Path) and (names_a_folder(out) or not (Path(out).suffix or Path(out).exists()))
    form = format or (_usual_format(target) if isinstance(target, Path) and not is_folder else "text")
    summary, settings = ExportSummary(form), settings or load_settings()
    if form == "terms":  # which is how the terms file is brought up to date
        settings = settings.model_copy(update={"protected": None})
    if form == "pairs" and (apply != "accepted" or remove_furniture):
        raise ZhudagError("Pairs hold exactly what reviewers accepted. Leave out --apply and --remove-furniture.")
    delimiter = _DELIMITERS.get(target.suffix.lower()) if isinstance(target, Path) and not is_folder else None
    if isinstance(target, Path) and not is_folder and not (form == "pairs" and delimiter):
        _check_suffix(target, form)

    def opened(file: Path | BinaryIO) -> AbstractContextManager[BinaryIO]:
        return atomic_write(file) if isinstance(file, Path) else nullcontext(file)

    def read(some: Sequence[str], *, counted: bool = True) -> Iterator[SelectedPage]:
        for name in some:
            for state in read_volume(connection, name, only_reviewed=form == "pairs"):
                yield (page := select(state, apply, furniture=remove_furniture))
                if counted:
                    summary.add(page)
                    report(summary.pages, plural(summary.pages, "page"))

    with store.reading() as connection, progress("Exporting", None) as report:
        if form == "terms":
            _check(target, store, settings, overwrite)
            with opened(target) as stream:
                terms = sorted(each.term for each in list_terms(connection))
                stream.write("".join(f"{term}\n" for term in terms).encode())
            return ExportSummary(form, terms=len(terms))
        files = _files(form, _volumes(connection, volumes, summary), target, is_folder)
        for file, _ in files:
            _check(file, store, settings, overwrite)
            _check(_provenance_file(file, form), store, settings, overwrite)
        for file, names in files:
            with opened(file) as stream:
                if form in ("text", "tei"):
                    write_pages(stream, form, names[0], map(SelectedPage.corrected, read(names)), apply)
                elif delimiter:
                    write_csv(stream, PAIR_COLUMNS, map(pair_record, read(names)), delimiter)
                else:
                    stream.writelines(map(json_line, map(page_record if form == "jsonl" else pair_record, read(names))))
            if beside := _provenance_file(file, form):
                with atomic_write(beside) as stream:
                    stream.writelines(map(json_line, map(provenance_record, read(names, counted=False))))
    return summary


def _usual_format(out: Path) -> ExportFormat:
    if (form := format_of(out) if out.suffix else "text") not in ("text", "tei", "jsonl"):
        raise ZhudagError(f"Cannot tell the format from {out.suffix}. Use .txt, .xml or .jsonl, or give --format.")
    return form


def _check_suffix(out: Path, form: ExportFormat) -> None:
    """`.txt` suits every format, and any other ending only its own."""
    if out.suffix.lower() == ".json" and _SUFFIXES[form] == ".jsonl":
        return
    if out.suffix.lower() in _DELIMITERS:
        raise ZhudagError(f"Only pairs are written as {out.suffix}. Name a {_SUFFIXES[form]} file.")
    check_suffix(out)
    if format_of(out) not in (None, "text", format_of(out.with_suffix(_SUFFIXES[form]))):
        raise ZhudagError(f"The format {form} is not written as {out.suffix}. Name a {_SUFFIXES[form]} file.")


def _provenance_file(file: Path | BinaryIO, form: ExportFormat) -> Path | None:
    """BDRC's TEI has no place for who made a correction, so that goes beside it."""
    is_file = isinstance(file, Path) and (file.is_file() or not file.exists())
    return file.with_suffix(".provenance.jsonl") if isinstance(file, Path) and is_file and form == "tei" else None


def _check(path: Path | BinaryIO | None, store: Store, settings: Settings, overwrite: bool) -> None:
    if not isinstance(path, Path):
        return
    if path.is_dir():
        raise ZhudagError(f"{path} is a folder. Name a file for -o.")
    if not path.parent.is_dir():
        raise ZhudagError(f"Cannot write {path}, as there is no folder {path.parent}.")
    check_not_in_use(path, settings, store.location)
    if path.is_file() and not overwrite:
        raise ZhudagError(f"{path} is there already, and may be an original. Name another, or give --overwrite.")


def _volumes(connection: Connection, volumes: Sequence[str], summary: ExportSummary) -> list[str]:
    names = list(dict.fromkeys(find_volume(connection, name)["name"] for name in volumes))
    if not names:
        names = volume_names(connection)
        summary.demo = len(names) > 1 and _SAMPLE in names and _is_the_demo(connection)
        names = [name for name in names if not (summary.demo and name == _SAMPLE)]
    if not names:
        raise ZhudagError("The store has no pages yet. Fill it with `zhudag correct INPUT --store` or `zhudag store`.")
    if summary.format == "pairs" and not (names := [n for n in names if find_volume(connection, n)["reviewed"]]):
        raise ZhudagError("No page is marked as reviewed, so there are no pairs. Mark some in `zhudag review`.")
    return names


def _is_the_demo(connection: Connection) -> bool:
    """A user's own volume may have that name too."""
    ids = {json.loads(line)["id"] for line in samples.PAGES.read_bytes().splitlines()}
    return all(state.page.id in ids for state in read_volume(connection, _SAMPLE))


def _files(
    form: ExportFormat, names: list[str], out: Path | BinaryIO, is_folder: bool
) -> list[tuple[Path | BinaryIO, list[str]]]:
    if isinstance(out, Path) and is_folder:
        out.mkdir(parents=True, exist_ok=True)
        folded = Counter(name.casefold() for name in names)
        return [(out / (_file_name(name, folded[name.casefold()] == 1) + _SUFFIXES[form]), [name]) for name in names]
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
