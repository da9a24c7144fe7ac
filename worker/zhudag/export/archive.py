"""Lay volumes out as an etext instance of BDRC's archive: `archive/VE…/UT…_0001.xml`, and the texts in `sources/`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from zhudag.errors import ZhudagError
from zhudag.files import atomic_write, file_sha256
from zhudag.messages import log
from zhudag.store.keys import key_of
from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.text import write_text

_RESOURCE = "http://purl.bdrc.io/resource/"
_IN_NAME = re.compile(r"(?<![A-Za-z0-9])(?:UT(?P<of_unit>\d[A-Z0-9_]*)_(?P<unit>\d{4})(?!\d)|VE(?P<own>\d[A-Z0-9_]*))")


class EtextUnit(NamedTuple):
    """A volume of the store, as the archive knows it."""

    name: str
    folder: Path  # the instance's
    volume_id: str
    number: int

    @property
    def id(self) -> str:
        return f"UT{self.volume_id[2:]}_{self.number:04}"

    @property
    def file(self) -> Path:
        return self.folder / "archive" / self.volume_id / f"{self.id}.xml"

    @property
    def source(self) -> Path:
        return self.folder / "sources" / self.volume_id / f"{self.id}.txt"


def plan_units(folder: Path, names: Sequence[str], volume_ids: Sequence[str]) -> list[EtextUnit]:
    """Volumes that are given the same id become its units, in order. Without ids, they come from the names."""
    if not volume_ids:
        return _named_units(folder, names)
    if len(volume_ids) != len(names):
        raise ZhudagError(f"Give --volume-id once for each volume, in order: {', '.join(names[:5])}.")
    units, counts = [], Counter[str]()
    for name, volume_id in zip(names, volume_ids, strict=True):
        if not re.fullmatch("VE[A-Z0-9_-]{1,100}", volume_id):
            raise ZhudagError(f"{volume_id!r} is not the id of an etext volume, such as VE1ER123.")
        counts[volume_id] += 1
        units.append(EtextUnit(name, folder, volume_id, counts[volume_id]))
    return units


def write_unit(unit: EtextUnit, originals: Iterable[CorrectedPage], pages: Iterable[CorrectedPage]) -> None:
    """The header must name a source file, so the pages are first written there as they arrived."""
    from zhudag.writers.archive import write_etext  # slow to import

    for file in unit.source, unit.file:
        file.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(unit.source) as stream:
        write_text(stream, (replace(page, edits=()) for page in originals))
    instance = unit.folder.resolve().name
    identifiers = {
        "src_path": f"{unit.volume_id}/{unit.source.name}",
        "src_sha256": file_sha256(unit.source),
        **({"bdrc_ie": _RESOURCE + instance} if re.fullmatch(r"IE\d[A-Z0-9_-]*", instance) else {}),
        "bdrc_ve": _RESOURCE + unit.volume_id,
        "bdrc_ut": _RESOURCE + unit.id,
    }
    with atomic_write(unit.file) as stream:
        write_etext(stream, unit.id, identifiers, pages)


def _named_units(folder: Path, names: Sequence[str]) -> list[EtextUnit]:
    units: dict[Path, EtextUnit] = {}
    made_up = []
    for name in names:
        if found := [*_IN_NAME.finditer(name)]:
            last = found[-1]
            unit = EtextUnit(name, folder, f"VE{last['of_unit'] or last['own']}", int(last["unit"] or 1))
        else:
            plain = re.sub("[^A-Z0-9]+", "_", name.upper()).strip("_")[-40:]
            is_taken = not plain or EtextUnit(name, folder, f"VE{plain}", 1).file in units
            unit = EtextUnit(name, folder, f"VE{plain}{key_of(name).hex()[:8].upper() * is_taken}", 1)
            made_up.append(unit)
        if (other := units.setdefault(unit.file, unit)) is not unit:
            raise ZhudagError(f"{other.name} and {name} would both be {unit.id}. Choose with --volume and --volume-id.")
    if made_up:
        log.warning(
            f"Volume ids such as {made_up[0].volume_id} were made from the volumes' names. BDRC's validator looks"
            " them up in its catalogue, so give the real ones with --volume-id."
        )
    return list(units.values())
