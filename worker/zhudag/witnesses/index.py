"""An index of witnesses: a folder of shards, and `index.json`, which lists them. Reading one does not need torch."""

import hashlib
import json
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from zhudag.errors import ZhudagError
from zhudag.folders import LISTING, read_description, reporting_damage
from zhudag.text.view import Indices
from zhudag.witnesses.seeds import SEED_BITS, Packed, ranges
from zhudag_events import text_sha256

FORMAT = 1
OFFSET_BITS = 64 - SEED_BITS  # a *position* is a shard's number, and then an offset in its text
MOST_PLACES = 32  # that a shard records for one seed


class ShardRecord(BaseModel, frozen=True):
    checksum: str = Field(pattern="^[0-9a-f]{32}$")  # of its files; also its folder's name
    pages: int
    syllables: int


class Listing(BaseModel, frozen=True):
    format: int = FORMAT
    shards: tuple[ShardRecord, ...] = Field(min_length=1)


@dataclass(frozen=True)
class Shard:
    """P pages and S seeds. Each array is a .npy file."""

    text: Packed
    buckets: NDArray[np.uint32]  # [2^b + 1] the first seed whose key starts with these b bits
    checks: NDArray[np.uint16]  # [S] the low bits of each seed's key
    places: NDArray[np.uint32]  # [S] where it starts in `text`
    pages: NDArray[np.uint32]  # [P + 1] where each starts in `text`
    names: NDArray[np.uint8]  # each page's witness and label, as JSON
    name_starts: NDArray[np.int64]  # [P + 1]

    @classmethod
    def files(cls, folder: Path) -> list[Path]:
        return [folder / f"{field.name}.npy" for field in fields(cls)]

    def find(self, keys: Indices) -> tuple[Indices, Indices]:
        """For each occurrence of one of `keys`: which key, and its offset."""
        bucket = keys >> SEED_BITS - (len(self.buckets) - 1).bit_length() + 1
        first = self.buckets[bucket].astype(np.int64)
        key, seed = ranges(first, self.buckets[bucket + 1] - first)
        found = np.flatnonzero(self.checks[seed] == keys.astype(np.uint16)[key])
        return key[found], self.places[seed[found]].astype(np.int64)


def checksum(shard: Path) -> str:
    digest = xxhash.xxh3_128()
    for path in Shard.files(shard):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


class WitnessIndex:
    """Opening checks every byte. The files are then memory-mapped, so all the processes on a machine share them.

    `identity` follows from the shards alone, whatever the folder's name and the order in which they were added.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        if not (self.folder / LISTING).is_file():
            raise ZhudagError(
                f"{folder} is not an index of witnesses: it has no {LISTING}. Name a folder made by `zhudag index`."
            )
        with reporting_damage(self.folder, "index", "Copy it again, or rebuild it with `zhudag index`."):
            listed = read_description(Path(folder), LISTING, "index", FORMAT)
            self.records = sorted(set(Listing.model_validate(listed).shards), key=lambda record: record.checksum)
            for record in self.records:
                if checksum(self.folder / record.checksum) != record.checksum:
                    raise ValueError(f"the shard {record.checksum} does not match its checksum")
            self._shards  # noqa: B018 (mapped now, so that a forked process inherits the maps)
        self.identity = text_sha256(" ".join(record.checksum for record in self.records))
        self.pages = sum(record.pages for record in self.records)
        self.syllables = sum(record.syllables for record in self.records)

    def __getstate__(self) -> dict[str, Any]:
        """Another process maps the files for itself."""
        return {name: value for name, value in vars(self).items() if name != "_shards"}

    @cached_property
    def _shards(self) -> list[Shard]:
        return [
            Shard(*(np.asarray(np.load(path, mmap_mode="r")) for path in Shard.files(self.folder / record.checksum)))
            for record in self.records
        ]

    def find(self, keys: Indices) -> tuple[Indices, Indices]:
        """For each occurrence of one of `keys`: which key, and its position."""
        found = [shard.find(keys) for shard in self._shards]
        positions = [offsets + (number << OFFSET_BITS) for number, (_, offsets) in enumerate(found)]
        return np.concatenate([key for key, _ in found]), np.concatenate(positions)

    def read(self, position: int, before: int, after: int) -> tuple[int, bytes]:
        """The text around a position, as far as its shard goes, and the position at which that starts."""
        number, offset = divmod(position, 1 << OFFSET_BITS)
        before = min(before, offset)
        return position - before, self._shards[number].text[offset - before : offset + after].tobytes()

    def cite(self, position: int) -> tuple[str, str, range]:
        """The witness and the page that hold a position, and all the positions of that page."""
        number, offset = divmod(position, 1 << OFFSET_BITS)
        shard = self._shards[number]
        page = int(shard.pages[:-1].searchsorted(np.uint32(offset), "right")) - 1
        witness, label = json.loads(shard.names[shard.name_starts[page] : shard.name_starts[page + 1]].tobytes())
        return witness, label, range(*(position - offset + at for at in shard.pages[page : page + 2].tolist()))
