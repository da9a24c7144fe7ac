"""Correct into a folder, one file for each volume, passing over those that an earlier run finished.

Beside each result lies a hidden receipt. It names the input and the result's hash before the result is written, so that
neither another file nor a result that the user has edited is ever replaced. Once the result is whole, it also says what
that was made from.
"""

import json
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from zhudag.errors import ZhudagError
from zhudag.files import atomic_path, atomic_write, file_sha256
from zhudag.ingest import STANDARD_INPUT, InputError
from zhudag.ingest.volumes import Volume, find_volumes
from zhudag.messages import log
from zhudag.offline.run import CorrectionRun, PageVersion
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.dispatch import SUFFIXES, Format, write_pages
from zhudag_events import text_sha256


class Receipt(NamedTuple):
    origin: str | None = None  # the input's path
    made_from: str | None = None  # the fingerprint of the input and the options; None unless the result is whole
    hashes: list[str] | None = None  # that the result may have; a receipt of zhudag 0.2 has none
    ends: list[PageVersion] | None = None  # the first and last page of each volume in the input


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
                raise ZhudagError(
                    f"{out} is within the input {path}, so its results would be read again. Name another."
                )
        self._out, self._form, self._inputs, self._run, self._overwrite = out, form, run.inputs, run, overwrite
        self._counts = run.summary.volumes = Counter()
        run.summary.format = form

    def work(self) -> None:
        with self._run:
            for volume, target in self._volumes():
                self._resume(volume, target)

    def _resume(self, volume: Volume, target: Path) -> None:
        made_from, size = self._fingerprint(volume)
        origin, receipt = str(volume.path.parent.resolve() / volume.path.name), _read_receipt(target)
        has_moved = receipt.origin and not Path(receipt.origin).with_name(volume.files[0].name).exists()
        if receipt.made_from == made_from and has_moved:
            _write_receipt(target, receipt := receipt._replace(origin=origin))
        is_current = target.exists() and receipt.made_from == made_from
        if target.exists() and receipt.origin != origin:
            cause = f"{target} exists, and was not made from it. Write to another folder, or move that file away"
            self._inputs.report(InputError(str(volume.path), cause))
        elif is_current and not (self._overwrite and _is_edited(target, receipt)):
            if self._run.store_has(receipt.ends or []):
                self._counts["finished"] += 1
                self._run.advance(size)
            else:
                self._fill_store(volume)
        elif not self._must_keep(volume, target, receipt):
            self._correct(volume, target, receipt, Receipt(origin, made_from))
        elif self._run.store:
            self._fill_store(volume)

    def _fill_store(self, volume: Volume) -> None:
        deque(self._run.correct(self._inputs.read(volume.files)), 0)
        self._counts["stored"] += 1

    def _correct(self, volume: Volume, target: Path, earlier: Receipt, receipt: Receipt) -> None:
        summary, pages = self._run.summary, self._inputs.read(volume.files)
        faults, unanswered = len(summary.faults), summary.rewriter.unanswered
        if not (first := next(pages, None)):
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        ends: dict[tuple[str | None, bool], PageVersion] = {}

        def corrected() -> Iterator[CorrectedPage]:
            for each in self._run.correct(chain([first], pages)):
                ends[each.page.volume, (each.page.volume, False) in ends] = PageVersion.of(each.page)
                yield each

        with atomic_path(target, lambda path: path if may_replace else None) as draft:
            with atomic_write(draft) as stream:
                write_pages(stream, self._form, Path(first.name).stem, corrected(), self._run.choice)
            # The user may have edited the result while this volume was being corrected.
            may_replace = not self._must_keep(volume, target, earlier)
            if may_replace and earlier.made_from and target.exists() and len(summary.faults) > faults:
                log.info(f"{target} is left as it was, because this run had faults.")
                may_replace = False
            if not may_replace:
                return
            hashes = [file_sha256(path) for path in (draft, target) if path.exists()]
            _write_receipt(target, Receipt(receipt.origin, None, hashes))
        self._counts["written"] += 1
        if (len(summary.faults), summary.rewriter.unanswered) == (faults, unanswered):  # else every run tries it again
            _write_receipt(target, receipt._replace(hashes=hashes[:1], ends=list(ends.values())))

    def _must_keep(self, volume: Volume, target: Path, receipt: Receipt) -> bool:
        if self._overwrite or not _is_edited(target, receipt):
            return False
        cause = f"its result {target} is out of date, but has been edited since it was written, so it is kept"
        self._inputs.report(InputError(str(volume.path), f"{cause}. Move it away, or give --overwrite"))
        return True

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
        inputs, run = self._inputs, self._run
        choices = self._form, run.choice, inputs.source, inputs.wylie, inputs.naming.prefix, run.summary.store
        return text_sha256(json.dumps([files, choices, run.corrector.identity])), sum(size for _, _, size in files)


def _is_edited(target: Path, receipt: Receipt) -> bool:
    if not target.exists():
        return False
    if receipt.hashes is not None:
        return file_sha256(target) not in receipt.hashes
    return not receipt.made_from or target.stat().st_mtime_ns > _receipt_of(target).stat().st_mtime_ns


def _receipt_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.done")


def _read_receipt(target: Path) -> Receipt:
    with suppress(OSError, ValueError, TypeError):
        return Receipt(*json.loads(_receipt_of(target).read_bytes()))
    return Receipt()


def _write_receipt(target: Path, receipt: Receipt) -> None:
    with atomic_write(_receipt_of(target)) as stream:
        stream.write(json.dumps(receipt).encode())
