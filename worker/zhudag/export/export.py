"""`zhudag export`, as a function. It reads the store as of one moment."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection

from zhudag import samples
from zhudag.errors import ZhudagError
from zhudag.export import targets
from zhudag.export.archive import plan_units, write_unit
from zhudag.export.originals import Original, OriginalFinder
from zhudag.export.selection import (
    PAIR_COLUMNS,
    Level,
    SelectedPage,
    page_record,
    pair_record,
    provenance_record,
    select,
)
from zhudag.export.targets import ExportFormat, Target
from zhudag.files import atomic_write
from zhudag.messages import Tracker, no_progress, plural
from zhudag.settings import Settings, load_settings
from zhudag.store import Store
from zhudag.store.decisions.terms import list_terms
from zhudag.store.page_state import PageState
from zhudag.store.queries import find_volume, read_volume, volume_names
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.destination import check_not_in_use
from zhudag.writers.dispatch import check_suffix, write_pages
from zhudag.writers.original import write_original
from zhudag.writers.text import json_line, write_csv

_SAMPLE = "sample"  # the volume that `zhudag demo` leaves in a store


@dataclass
class ExportSummary:
    pages: int = 0
    applied: int = 0
    undecided: int = 0  # edits that were left out because they are still open
    outdated: int = 0  # pages with decisions on another text
    misplaced: int = 0  # edits that were left out because the original has no place for them
    marked_up: int = 0  # pages that show signs of having come from a file with markup
    terms: int = 0
    demo: bool = False  # whether the demo's sample was left out

    def add(self, page: SelectedPage) -> None:
        self.pages += 1
        self.applied += len(page.applied)
        self.undecided += sum(not each.decision for each in page.state.annotations)
        self.undecided -= sum(not each.decision for each in page.applied)
        self.marked_up += page.state.page.source == "typed" and bool(page.state.page.label or page.state.page.spans)
        self.outdated += bool(page.state.outdated)


def export_store(
    store: Store,
    out: str | Path | BinaryIO,
    *,
    into: str | Path | None = None,
    format: ExportFormat | None = None,
    apply: Level = "accepted",
    remove_furniture: bool = False,
    volumes: Sequence[str] = (),
    volume_ids: Sequence[str] = (),
    overwrite: bool = False,
    settings: Settings | None = None,
    progress: Tracker = no_progress,
) -> ExportSummary:
    """Write the store's texts. The arguments are the options of `zhudag export`.

    `out` is a file, a binary stream, or a folder. Every file is checked before the first is written.
    """
    target, settings = Path(out) if isinstance(out, str | Path) else out, settings or load_settings()
    folder = target if isinstance(target, Path) and targets.is_folder(out) else None
    if into and format:
        raise ZhudagError("With --into, the copy has the format of the original. Leave out --format.")
    if format == "archive" and not folder:
        raise ZhudagError("An archive is a folder. Name it after its etext instance, as in -o IE1ER123/.")
    if volume_ids and format != "archive":
        raise ZhudagError("--volume-id names the volumes of an archive. Give --format archive too.")
    if format == "pairs" and (apply != "accepted" or remove_furniture):
        raise ZhudagError("Pairs hold exactly what reviewers accepted. Leave out --apply and --remove-furniture.")
    if format == "terms":  # which is how the terms file is brought up to date
        settings = settings.model_copy(update={"protected": None})
    with store.reading() as connection, progress("Exporting", None) as report:
        export = _Export(connection, store.location, settings, apply, remove_furniture, overwrite, report)
        if into:
            export.into(Path(into), target, folder, volumes)
            return export.summary
        form = targets.format_for_file(target, format) if isinstance(target, Path) and not folder else format or "text"
        if form == "terms":
            export.terms(target)
        elif folder and form == "archive":
            export.archive(folder, export.volumes(volumes, form), volume_ids)
        elif folder:
            names = export.volumes(volumes, form)
            folder.mkdir(parents=True, exist_ok=True)
            files = targets.volume_files(folder, form, names)
            export.pages(form, {file: [name] for file, name in zip(files, names, strict=True)})
        else:
            export.pages(form, {target: export.volumes(volumes, form)})
    return export.summary


@dataclass
class _Export:
    connection: Connection
    location: str
    settings: Settings
    level: Level
    furniture: bool
    overwrite: bool
    report: Callable[[float, str], None]

    def __post_init__(self) -> None:
        self.summary = ExportSummary()

    def volumes(self, named: Sequence[str], form: ExportFormat) -> list[str]:
        names = list(dict.fromkeys(find_volume(self.connection, name)["name"] for name in named))
        if not names:
            names = volume_names(self.connection)
            self.summary.demo = len(names) > 1 and _SAMPLE in names and _is_the_demo(self.connection)
            names = [name for name in names if not (self.summary.demo and name == _SAMPLE)]
        if not names:
            raise ZhudagError(
                "The store has no pages yet. Fill it with `zhudag correct INPUT --store` or `zhudag store`."
            )
        names = [name for name in names if form != "pairs" or find_volume(self.connection, name)["reviewed"]]
        if not names:
            raise ZhudagError("No page is marked as reviewed, so there are no pairs. Mark some in `zhudag review`.")
        return names

    def terms(self, file: Target) -> None:
        self._check([file])
        terms = sorted(each.term for each in list_terms(self.connection))
        with _opened(file) as stream:
            stream.write("".join(f"{term}\n" for term in terms).encode())
        self.summary.terms = len(terms)

    def pages(self, form: ExportFormat, files: dict[Target, list[str]]) -> None:
        if form == "tei" and (most := max(map(len, files.values()))) > 1:
            raise ZhudagError(
                f"A TEI file holds one volume, and there are {most:,}. Give -o a folder, or pick one with --volume."
            )
        beside = {file: targets.provenance_file(file) for file in files if form == "tei"}
        self._check([*files, *filter(None, beside.values())])
        for file, names in files.items():
            pages = map(self._count, self._read(names, only_reviewed=form == "pairs"))
            with _opened(file) as stream:
                if form in ("text", "tei"):
                    write_pages(stream, form, names[0], _corrected(pages), self.level)
                elif isinstance(file, Path) and (delimiter := targets.DELIMITERS.get(file.suffix.lower())):
                    write_csv(stream, PAIR_COLUMNS, map(pair_record, pages), delimiter)
                else:
                    stream.writelines(map(json_line, map(page_record if form == "jsonl" else pair_record, pages)))
            if provenance := beside.get(file):
                self._write_provenance(provenance, names)

    def archive(self, folder: Path, names: list[str], volume_ids: Sequence[str]) -> None:
        """Nothing else may lie in an archive, so the record of who decided what goes beside the folder."""
        units = plan_units(folder, names, volume_ids)
        beside = {unit: Path(f"{folder.resolve()}.provenance", f"{unit.id}.jsonl") for unit in units}
        self._check([file for unit in units for file in (unit.file, unit.source, beside[unit])], new_folders=True)
        for unit in units:
            write_unit(unit, _corrected(self._read([unit.name])), _corrected(map(self._count, self._read([unit.name]))))
            beside[unit].parent.mkdir(exist_ok=True)
            self._write_provenance(beside[unit], [unit.name])

    def into(self, root: Path, out: Target, folder: Path | None, named: Sequence[str]) -> None:
        """Every file is matched with the store before the first copy is written."""
        finder = OriginalFinder(self.connection, root, self.volumes(named, "text") if named else (), self._select)
        copies: dict[Target, Original] = {}
        for path, file in targets.copies_of(root, out, folder):
            if (original := copies.setdefault(file, finder.find(path))).path != path:
                raise ZhudagError(f"{original.path} and {path} would both be copied to {file}. Move one away.")
            if isinstance(file, Path):
                check_suffix(file, original.first)
        self._check(copies, new_folders=folder is not None)
        for file, original in copies.items():
            if folder and isinstance(file, Path):
                file.parent.mkdir(parents=True, exist_ok=True)
            with _opened(file) as stream:
                pages = (self._count(page).corrected(origin) for origin, page in finder.pages(original))
                left_out = write_original(stream, pages)
            self.summary.applied -= left_out
            self.summary.misplaced += left_out

    def _read(self, names: Sequence[str], *, only_reviewed: bool = False) -> Iterator[SelectedPage]:
        for name in names:
            yield from map(self._select, read_volume(self.connection, name, only_reviewed=only_reviewed))

    def _select(self, state: PageState) -> SelectedPage:
        return select(state, self.level, furniture=self.furniture)

    def _count(self, page: SelectedPage) -> SelectedPage:
        self.summary.add(page)
        self.report(self.summary.pages, plural(self.summary.pages, "page"))
        return page

    def _write_provenance(self, file: Path, names: Sequence[str]) -> None:
        with atomic_write(file) as stream:
            stream.writelines(map(json_line, map(provenance_record, self._read(names))))

    def _check(self, files: Iterable[Target], *, new_folders: bool = False) -> None:
        for path in (file for file in files if isinstance(file, Path)):
            if path.is_dir():
                raise ZhudagError(f"{path} is a folder. Name a file for -o.")
            if not (new_folders or path.parent.is_dir()):
                raise ZhudagError(f"Cannot write {path}, as there is no folder {path.parent}.")
            check_not_in_use(path, self.settings, self.location)
            if path.is_file() and not self.overwrite:
                raise ZhudagError(
                    f"{path} is there already, and may be an original. Name another, or give --overwrite."
                )


@contextmanager
def _opened(file: Target) -> Iterator[BinaryIO]:
    with atomic_write(file) if isinstance(file, Path) else nullcontext(file) as stream:
        yield stream
        stream.flush()


def _corrected(pages: Iterable[SelectedPage]) -> Iterator[CorrectedPage]:
    return map(SelectedPage.corrected, pages)


def _is_the_demo(connection: Connection) -> bool:
    """A user's own volume may have that name too."""
    ids = {json.loads(line)["id"] for line in samples.PAGES.read_bytes().splitlines()}
    return all(state.page.id in ids for state in read_volume(connection, _SAMPLE))
