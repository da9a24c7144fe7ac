"""Correct into a folder, one file for each volume, passing over those that an earlier run finished.

Beside each result lies a hidden receipt. It names the input before the result is written, so that no other file is ever
replaced, and says what the result was made from once that is whole.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from zhudag.errors import ZhudagError
from zhudag.files import atomic_write
from zhudag.ingest import STANDARD_INPUT, InputError
from zhudag.ingest.volumes import Volume, find_volumes
from zhudag.messages import log
from zhudag.offline.run import CorrectionRun
from zhudag.writers.dispatch import SUFFIXES, Format, write_pages
from zhudag_events import text_sha256


class FolderJob:
    def __init__(self, out: Path, form: Format, run: CorrectionRun) -> None:
        if out.exists() and not out.is_dir():
            raise ZhudagError(f"{out} is a file. Name a folder, or leave out the final slash.")
        for path in run.inputs.paths:
            if path == STANDARD_INPUT or (path.exists() and not path.is_dir() and not path.is_file()):
                raise ZhudagError("A pipe has no name to give its result in a folder. Name a file for -o.")
            if path.is_dir() and out.resolve().is_relative_to(path.resolve()):
                raise ZhudagError(
                    f"{out} is within the input {path}, so its results would be read again. Name another."
                )
        self._out, self._form, self._inputs, self._run = out, form, run.inputs, run
        self._counts = run.summary.volumes = Counter()
        run.summary.format = form

    def work(self) -> None:
        with self._run:
            for volume, target in self._volumes():
                self._resume(volume, target)

    def _resume(self, volume: Volume, target: Path) -> None:
        made_from, size = self._fingerprint(volume)
        receipt = _Receipt(target)
        origin = volume.path.parent.resolve() / volume.path.name
        if receipt.made_from == made_from and receipt.has_moved(volume):
            receipt.write(origin, made_from)
        if target.exists() and receipt.origin != origin:
            cause = f"{target} exists, and was not made from it. Write to another folder, or move that file away"
            self._inputs.report(InputError(str(volume.path), cause))
        elif target.exists() and receipt.made_from == made_from:
            self._counts["finished"] += 1
            self._run.advance(size)
        else:
            self._correct(volume, target, receipt, origin, made_from)

    def _correct(self, volume: Volume, target: Path, receipt: "_Receipt", origin: Path, made_from: str) -> None:
        faults, was_whole = len(self._inputs.faults), bool(receipt.made_from) and target.exists()
        unanswered, entries = self._run.summary.rewriter.unanswered, self._inputs.read(volume.files)
        if not (first := next(entries, None)):
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        if not was_whole:
            receipt.write(origin, None)

        def unless_worse(path: Path) -> Path | None:
            return None if was_whole and len(self._inputs.faults) > faults else path

        with atomic_write(target, unless_worse) as stream:
            pages = self._run.correct(chain([first], entries))
            write_pages(stream, self._form, Path(first.name).stem, pages, self._run.tier)
        if not unless_worse(target):
            log.info(f"{target} is left as it was, because pages are missing from this run.")
            return
        self._counts["written"] += 1
        if (len(self._inputs.faults), self._run.summary.rewriter.unanswered) == (
            faults,
            unanswered,
        ):  # else every run tries it again
            receipt.write(origin, made_from)

    def _volumes(self) -> Iterator[tuple[Volume, Path]]:
        """One input folder is mirrored in the output; several are mirrored under their names."""
        suffix = SUFFIXES[self._form][0]
        for path in self._inputs.paths:
            within = self._out / path.resolve().name if len(self._inputs.paths) > 1 else self._out
            for volume in find_volumes(path):
                if isinstance(volume, InputError):
                    self._inputs.report(volume)
                    continue
                target = within / volume.path.relative_to(path) if path.is_dir() else self._out / path.name
                yield volume, target if target.suffix == suffix else target.with_name(target.name + suffix)

    def _fingerprint(self, volume: Volume) -> tuple[str, int]:
        """A hash of all that the result depends on, and the volume's size."""
        files = []
        for file in volume.files:
            with suppress(OSError):  # reported when it is read
                status = file.stat()
                files.append((file.name, status.st_mtime_ns, status.st_size))
        reading, store = self._inputs, self._run.store and self._run.store.location
        choices = self._form, self._run.tier, reading.source, reading.wylie, reading.naming.prefix, store
        return text_sha256(json.dumps([files, choices, self._run.corrector.identity])), sum(
            size for _, _, size in files
        )


class _Receipt:
    def __init__(self, target: Path) -> None:
        self._path = target.with_name(f".{target.name}.done")
        self.origin: Path | None = None
        self.made_from: str | None = None
        with suppress(OSError, ValueError, TypeError):
            origin, self.made_from = json.loads(self._path.read_bytes())
            self.origin = Path(origin)

    def has_moved(self, volume: Volume) -> bool:
        return self.origin is not None and not self.origin.with_name(volume.files[0].name).exists()

    def write(self, origin: Path, made_from: str | None) -> None:
        with atomic_write(self._path) as stream:
            stream.write(json.dumps([str(origin), made_from]).encode())
        self.origin, self.made_from = origin, made_from
