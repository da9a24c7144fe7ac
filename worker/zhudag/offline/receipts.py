"""The hidden receipt that lies beside each result in a folder.

It names the input and the result's hash before the result is written, so that neither another file nor a result that
the user has edited is ever replaced. Once the result is whole, it also says what that was made from.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from zhudag.files import atomic_write, file_sha256
from zhudag.ingest.volumes import Volume
from zhudag.offline.run import PageVersion


class Receipt(NamedTuple):
    origin: str | None = None  # the input's path
    made_from: str | None = None  # the fingerprint of the input and the options; None unless the result is whole
    hashes: list[str] | None = None  # that the result may have; a receipt of zhudag 0.2 has none
    ends: list[PageVersion] | None = None  # the first and last page of each volume in the input


class Result:
    """The file `target`, which this run would make of `origin` with the fingerprint `made_from`."""

    def __init__(self, origin: Path, target: Path, made_from: str, volume: Volume) -> None:
        self.name, self.target, self._made_from = str(origin), target, made_from
        self._origin, self._path = str(origin.parent.resolve() / origin.name), target.with_name(f".{target.name}.done")
        self._receipt = Receipt()
        with suppress(OSError, ValueError, TypeError):
            self._receipt = Receipt(*json.loads(self._path.read_bytes()))
        earlier = self._receipt.origin
        if (
            earlier
            and self._receipt.made_from == made_from
            and not Path(earlier).with_name(volume.files[0].name).exists()
        ):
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
