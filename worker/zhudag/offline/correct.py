"""`zhudag correct`, as a function."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import UnsupportedOperation
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

from zhudag.corrector import PageCorrector
from zhudag.errors import ZhudagError
from zhudag.files import atomic_write, names_a_folder
from zhudag.ingest import InputPage
from zhudag.messages import Tracker, log, no_progress
from zhudag.offline.inputs import InputSet
from zhudag.offline.resume import FolderJob
from zhudag.offline.run import CorrectionRun
from zhudag.offline.summary import RunSummary
from zhudag.settings import Settings, load_settings
from zhudag.writers.destination import check_not_in_use, could_be_result
from zhudag.writers.dispatch import Format, check_suffix, format_for, format_of, write_pages
from zhudag.writers.original import original_format
from zhudag_events import ApplyTier, Source


def correct_files(
    paths: Iterable[str | Path],
    out: str | Path | BinaryIO | None = None,
    *,
    source: Source | None = None,
    apply: ApplyTier = "confident",
    remove_furniture: bool = False,
    format: Format | None = None,
    store: str | None = None,
    overwrite: bool = False,
    wylie: bool = False,
    id_prefix: str | None = None,
    volume: str | None = None,
    settings: Settings | None = None,
    corrector: PageCorrector | None = None,
    progress: Tracker = no_progress,
) -> RunSummary:
    """Correct files and folders into `out`, `store` or both. The arguments are the options of `zhudag correct`.

    `out` is a file, a binary stream, or a folder (one that exists, or a name that ends in a slash). Without a
    `corrector`, the one that `settings` name is loaded. Bad input is logged and counted in the summary's `faults`, and
    the other pages are still written. What stops the whole run raises `ZhudagError`.
    """
    inputs = InputSet(paths, source, wylie=wylie, id_prefix=id_prefix, volume=volume, keyed=store is not None)
    run = CorrectionRun(inputs, apply, remove_furniture, store, settings or load_settings(), corrector, progress)
    if isinstance(out, str | Path) and names_a_folder(out):
        FolderJob(Path(out), format or "parquet", run, overwrite=overwrite).work()
        return run.summary
    path = Path(out) if isinstance(out, str | Path) else None
    if path:
        check_not_in_use(path, run.settings, store)
        if path.exists() and inputs.includes(path.stat()):
            raise ZhudagError(f"{out} is one of the inputs, and an original is never overwritten. Name another file.")
    with _opened(out, inputs) as stream:
        pages = inputs.read()
        if not (first := next(pages, None)):  # no need to wait for the model
            raise ZhudagError("The input has no page to correct. Nothing was written.")
        if not stream:
            with run:
                deque(run.correct(chain([first], pages)), 0)
            return run.summary
        form = run.summary.format = format_for(format or _usual_format(path, stream, first, inputs), first)
        if path:
            _check_file(path, form, first, overwrite)
        with run:
            write_pages(stream, form, Path(first.name).stem, run.correct(chain([first], pages)), run.choice)
        if form == "original" and not inputs.was_read_whole(first.name):
            raise ZhudagError(f"A part of the input could not be read, so no whole copy of {first.name} can be made.")
        stream.flush()
    return run.summary


def _usual_format(out: Path | None, stream: BinaryIO, first: InputPage, inputs: InputSet) -> Format:
    if not out:
        return "edits" if stream.isatty() else "tei" if first.is_tei else "jsonl" if first.is_record else "text"
    is_one_file = len(inputs.paths) == 1 and not inputs.paths[0].is_dir()
    if is_one_file and (own := original_format(first)) and out.suffix.lower() in own.suffixes:
        return "original"
    return format_of(out) or "text"


def _check_file(out: Path, form: Format, first: InputPage, overwrite: bool) -> None:
    check_suffix(out, first if form == "original" else None)
    if not overwrite and not could_be_result(out, form):
        raise ZhudagError(f"{out} is there already, and may be your own work. Name another file, or give --overwrite.")


@contextmanager
def _opened(out: str | Path | BinaryIO | None, inputs: InputSet) -> Iterator[BinaryIO | None]:
    """A file appears whole or not at all."""
    if not isinstance(out, str | Path):
        with suppress(UnsupportedOperation):  # an embedding program's stream may have no descriptor
            if out and inputs.includes(os.fstat(out.fileno())):
                raise ZhudagError("Standard output is redirected to one of the inputs. Write to another file, with -o.")
        yield out
        return
    with atomic_write(path := Path(out), lambda target: _spare(path, target) if inputs.faults else target) as stream:
        yield stream


def _spare(out: Path, target: Path) -> Path:
    names = (target.with_stem(f"{target.stem}.partial-{number}") for number in count(1))
    spare = next(name for name in names if not name.exists())
    log.info(f"{out} is left as it was, because this run had faults. Its result is in {spare}.")
    return spare
