"""Makes an index from pages and from other indexes. Memory is bounded by one shard, whatever the input's size."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zhudag.errors import ZhudagError
from zhudag.files import atomic_path
from zhudag.folders import LISTING, is_taken
from zhudag.sequences import chunks
from zhudag.text.sections import with_changes
from zhudag.witnesses.index import (
    MOST_PLACES,
    OFFSET_BITS,
    Listing,
    Shard,
    ShardRecord,
    WitnessIndex,
    checksum,
)
from zhudag.witnesses.seeds import LONG, SEED_BITS, SHAD, Packed, find_seeds, pack
from zhudag_events import Page

SHARD_BYTES = (1 << OFFSET_BITS) - (1 << 21)  # a shard ends with the batch that takes its text past this
_BATCH = 100_000  # characters, or seeds: few enough to stay in the processor's cache
_SEEDS_A_BUCKET = 4


class NothingToIndexError(ZhudagError):
    pass


def build_index(pages: Iterable[Page], folder: str | Path, include: Iterable[WitnessIndex] = ()) -> WitnessIndex:
    """Write a new index of `pages`, which also has the shards of `include`. It appears whole or not at all.

    A passage is followed from one page to the next, so give each volume's pages in order.
    """
    folder = Path(folder)
    if is_taken(folder):
        raise ZhudagError(
            f"{folder} already exists, and an index is never changed. Choose a new folder;"
            " to add to an index, name it among the inputs."
        )
    with atomic_path(folder) as draft:
        draft.mkdir(parents=True)
        records = {record.checksum: record for record in _write_shards(pages, draft)}
        for index in include:
            for record in index.records:
                if record.checksum not in records:
                    shutil.copytree(index.folder / record.checksum, draft / record.checksum, copy_function=_link)
                    records[record.checksum] = record
        if not records:
            raise NothingToIndexError("The input has no Tibetan text to index. For Wylie, add --wylie.")
        listing = Listing(shards=tuple(records[name] for name in sorted(records)))
        (draft / LISTING).write_text(listing.model_dump_json(indent=2) + "\n", "utf-8")
    return WitnessIndex(folder)


def _write_shards(pages: Iterable[Page], folder: Path) -> Iterator[ShardRecord]:
    batches = chunks(pages, _BATCH, lambda page: len(page.text) + 1)
    while True:
        text, starts, names = bytearray(), [0], []
        for batch in batches:
            packed, bounds = pack([_running_text(page) for page in batch])
            for page, size in zip(batch, np.diff(bounds).tolist(), strict=True):
                if size:
                    starts.append(starts[-1] + size)
                    names.append(json.dumps([page.volume or page.id, page.label or page.id]).encode())
            text += packed.tobytes()
            if len(text) >= SHARD_BYTES:
                break
        if not text:
            return
        yield _write_shard(np.frombuffer(text, np.uint8), starts, names, folder)


def _running_text(page: Page) -> str:
    return with_changes(page.text, [(span.start, span.end, "") for span in page.spans if span.is_aside])


def _write_shard(text: Packed, starts: list[int], names: list[bytes], folder: Path) -> ShardRecord:
    name_starts = np.cumsum([0, *map(len, names)], dtype=np.int64)
    pages = np.array(starts, np.uint32), np.frombuffer(b"".join(names), np.uint8), name_starts
    shard, draft = Shard(text, *_seed_table(text), *pages), folder / "shard"
    draft.mkdir()
    for path, array in zip(Shard.files(draft), vars(shard).values(), strict=True):
        np.save(path, array)
    syllables = sum(np.count_nonzero(text[at : at + _BATCH] <= SHAD) for at in range(0, len(text), _BATCH))
    record = ShardRecord(checksum=checksum(draft), pages=len(names), syllables=int(syllables))
    shutil.rmtree(draft) if (folder / record.checksum).exists() else draft.rename(folder / record.checksum)
    return record


def _seed_table(text: Packed) -> tuple[NDArray[np.uint32], NDArray[np.uint16], NDArray[np.uint32]]:
    """A shard's buckets, checks and places."""
    found = bytearray()  # which, unlike a list of arrays, grows without a second copy
    for start in range(0, len(text), _BATCH):
        keys, first, _ = find_seeds(text[start : start + _BATCH + 2 * LONG])
        found += (keys << OFFSET_BITS | first + start)[first < _BATCH].tobytes()
    seeds = np.frombuffer(found, np.uint64)
    seeds.sort()

    wanted = np.ones(len(seeds), bool)
    for start in range(MOST_PLACES, len(seeds), _BATCH):
        run = seeds[start - MOST_PLACES : start + _BATCH] >> OFFSET_BITS
        wanted[start : start + _BATCH] = run[MOST_PLACES:] != run[:-MOST_PLACES]
    count = np.count_nonzero(wanted)
    bits = max(int(count // _SEEDS_A_BUCKET).bit_length(), 1)
    sizes, checks, places = np.zeros((1 << bits) + 1, np.uint32), np.empty(count, np.uint16), np.empty(count, np.uint32)
    done = 0
    for start in range(0, len(seeds), _BATCH):
        some = seeds[start : start + _BATCH][wanted[start : start + _BATCH]]
        checks[done : done + len(some)] = some >> OFFSET_BITS
        places[done : done + len(some)] = some & (1 << OFFSET_BITS) - 1
        bucket, size = np.unique(some >> OFFSET_BITS + SEED_BITS - bits, return_counts=True)
        sizes[bucket + 1] += size.astype(np.uint32)
        done += len(some)
    return np.cumsum(sizes, out=sizes), checks, places


def _link(source: str, target: str) -> None:
    """Shards never change, so two indexes on one file system can share them."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
