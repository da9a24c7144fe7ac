"""Correct into a folder, one file for each volume, passing over those that an earlier run finished."""

import json
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from zhudag.errors import ZhudagError
from zhudag.files import atomic_path, atomic_write, file_sha256
from zhudag.ingest import STANDARD_INPUT, InputError
from zhudag.ingest.files import unpacked_name
from zhudag.ingest.volumes import Volume, find_volumes
from zhudag.messages import log
from zhudag.offline.run import CorrectionRun, PageVersion
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.dispatch import SUFFIXES, Format, format_for, write_pages
from zhudag.writers.original import check_writable
from zhudag_events import text_sha256


class Receipt(NamedTuple):
    """A hidden file beside each result.

    It names the input and the result's hash before the result is written, so that neither another file nor a result
    that the user has edited is ever replaced. Once the result is whole, it also says what that was made from.
    """

    origin: str | None = None  # the input's path
    made_from: str | None = None  # the fingerprint of the input and the options; None unless the result is whole
    hashes: list[str] | None = None  # that the result may have; a receipt of zhudag 0.2 has none
    ends: list[PageVersion] | None = None  # the first and last page of each volume in the input


class ResultFile:
    """The file `target`, which this run would make of `origin` with the fingerprint `made_from`."""

    def __init__(self, origin: Path, target: Path, made_from: str, volume: Volume) -> None:
        self.name, self.target, self._made_from = str(origin), target, made_from
        self._origin, self._path = str(origin.parent.resolve() / origin.name), target.with_name(f".{target.name}.done")
        self._receipt = Receipt()
        with suppress(OSError, ValueError, TypeError):
            self._receipt = Receipt(*json.loads(self._path.read_bytes()))
        earlier, is_unchanged = self._receipt.origin, self._receipt.made_from == made_from
        if earlier and is_unchanged and not Path(earlier).with_name(volume.files[0].name).exists():
            self._save(self._receipt._replace(origin=self._origin))  # the input has moved

    @property
    def ends(self) -> list[PageVersion]:
        return self._receipt.ends or []

    def is_foreign(self) -> bool:
        return self.target.exists() and self._receipt.origin != self._origin

    def was_whole(self) -> bool:
        return self.target.exists() and self._receipt.made_from is not None

    def is_current(self) -> bool:
        return self.target.exists() and self._receipt[:2] == (self._origin, self._made_from)

    def is_edited(self) -> bool:
        if not self.target.exists():
            return False
        if self._receipt.hashes is not None:
            return file_sha256(self.target) not in self._receipt.hashes
        return not self._receipt.made_from or self.target.stat().st_mtime_ns > self._path.stat().st_mtime_ns

    def expect(self, draft: Path) -> None:
        """Call before the draft takes the result's place. After a crash, either of the two is then known."""
        self._save(Receipt(self._origin, None, [file_sha256(path) for path in (draft, self.target) if path.exists()]))

    def finish(self, ends: list[PageVersion]) -> None:
        self._save(Receipt(self._origin, self._made_from, (self._receipt.hashes or [])[:1], ends))

    def _save(self, receipt: Receipt) -> None:
        with atomic_write(self._path) as stream:
            stream.write(json.dumps(receipt).encode())
        self._receipt = receipt


class FolderJob:
    def __init__(self, out: Path, form: Format, run: CorrectionRun, *, overwrite: bool = False) -> None:
        if out.exists() and not out.is_dir():
            raise ZhudagError(f"{out} is a file. Name a folder, or leave out the final slash.")
        if run.inputs.naming.volume:
            raise ZhudagError("--volume makes one volume of all the inputs. Name a file for -o, not a folder.")
        for path in run.inputs.paths:
            if path == STANDARD_INPUT or (path.exists() and not path.is_dir() and not path.is_file()):
                raise ZhudagError("A pipe has no name to give its result in a folder. Name a file for -o.")
            if path.is_dir() and out.resolve().is_relative_to(path.resolve()):
                raise ZhudagError(f"{out} is within the input {path}, so results would be read again. Name another.")
        self._out, self._form, self._inputs, self._run, self._overwrite = out, form, run.inputs, run, overwrite
        self._counts = run.summary.volumes = Counter()
        run.summary.format = form

    def work(self) -> None:
        with self._run:
            for volume, targets in self._volumes():
                self._resume(volume, targets)

    def _resume(self, volume: Volume, targets: dict[Path, Path]) -> None:
        """`targets` has each result, by the input that it is made from: the volume, or for copies each of its files."""
        made_from, size = self._fingerprint(volume)
        results = {origin: ResultFile(origin, target, made_from, volume) for origin, target in targets.items()}
        faults = len(self._inputs.faults)
        due = {origin: result for origin, result in results.items() if self._is_due(result)}
        if due:
            self._correct(volume, due)
        elif self._run.store and not all(
            each.is_current() and self._run.store_has(each.ends) for each in results.values()
        ):
            deque(self._run.correct(self._inputs.read(volume.files)), 0)
            self._counts["stored"] += 1
        else:
            self._counts["finished"] += len(self._inputs.faults) == faults
            self._run.advance(size)

    def _is_due(self, result: ResultFile) -> bool:
        if result.is_foreign():
            cause = f"{result.target} exists, and was not made from it. Write to another folder, or move that file away"
            self._inputs.report(InputError(result.name, cause))
            return False
        if result.is_current():
            return self._overwrite and result.is_edited()
        return not self._must_keep(result)

    def _must_keep(self, result: ResultFile) -> bool:
        if self._overwrite or not result.is_edited():
            return False
        cause = f"its result {result.target} is out of date, but has been edited since it was written, so it is kept"
        self._inputs.report(InputError(result.name, f"{cause}. Move it away, or give --overwrite"))
        return True

    def _correct(self, volume: Volume, due: dict[Path, ResultFile]) -> None:
        summary = self._run.summary
        faults, unanswered = len(summary.faults), summary.rewriter.unanswered
        ends: dict[tuple[str | None, bool], PageVersion] = {}

        def corrected() -> Iterator[CorrectedPage]:
            for each in self._run.correct(self._inputs.read(volume.files)):
                ends[each.page.volume, (each.page.volume, False) in ends] = PageVersion.of(each.page)
                yield each

        def input_of(page: CorrectedPage) -> Path:
            return Path(page.origin.name) if page.origin and self._form == "original" else volume.path

        written = []
        for origin, pages in groupby(corrected(), input_of):
            if (result := due.get(origin)) and self._write(result, pages, faults):
                written.append(result)
        self._counts["written"] += bool(written)
        if (len(summary.faults), summary.rewriter.unanswered) == (faults, unanswered):  # else every run tries it again
            for result in written:
                result.finish(list(ends.values()))

    def _write(self, result: ResultFile, pages: Iterator[CorrectedPage], faults: int) -> bool:
        first = next(pages)
        assert first.origin
        form = format_for(self._form, first.origin)
        try:
            if form == "original":
                check_writable(first.origin)
        except InputError as error:
            self._inputs.report(error)
            return False
        result.target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(result.target) as draft:
            with atomic_write(draft) as stream:
                write_pages(stream, form, Path(first.origin.name).stem, chain([first], pages), self._run.choice)
            is_worse = result.was_whole() and len(self._inputs.faults) > faults
            if is_worse:
                log.info(f"{result.target} is left as it was, because this run had faults.")
            is_damaged = form == "original" and not self._inputs.was_read_whole(first.origin.name)
            if is_worse or is_damaged or self._must_keep(result):  # the user may have edited it meanwhile
                draft.unlink()
                return False
            result.expect(draft)
        return True

    def _volumes(self) -> Iterator[tuple[Volume, dict[Path, Path]]]:
        for path in self._inputs.paths:
            for volume in find_volumes(path):
                if isinstance(volume, InputError):
                    self._inputs.report(volume)
                else:
                    origins = volume.files if self._form == "original" else [volume.path]
                    yield volume, {origin: self._target(path, origin) for origin in origins}

    def _target(self, path: Path, origin: Path) -> Path:
        """One input folder is mirrored in the output; several are mirrored under their names."""
        within = self._out / path.resolve().name if len(self._inputs.paths) > 1 else self._out
        target = within / origin.relative_to(path) if path.is_dir() else self._out / path.name
        if self._form == "original":
            return unpacked_name(target)
        suffix = SUFFIXES[self._form][0]
        return target if target.suffix == suffix else target.with_name(target.name + suffix)

    def _fingerprint(self, volume: Volume) -> tuple[str, int]:
        """A hash of all that the result depends on, and the volume's size."""
        files = []
        for file in volume.files:
            with suppress(OSError):  # reported when it is read
                status = file.stat()
                files.append((file.name, status.st_mtime_ns, status.st_size))
        inputs, run = self._inputs, self._run
        choices = self._form, run.choice, inputs.source, inputs.wylie, inputs.naming.prefix, run.summary.store
        return text_sha256(json.dumps([files, choices, run.corrector.identity])), sum(size for _, _, size in files)
