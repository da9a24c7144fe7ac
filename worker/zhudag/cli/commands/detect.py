"""`zhudag detect`: how damaged each volume or page is, to choose what to correct or to OCR again."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

import typer

from zhudag.cli.options import IdPrefixOption, Inputs, ModelOption, SourceOption, WylieOption
from zhudag.messages import plural, printable

if TYPE_CHECKING:
    from rich.table import Table

    from zhudag.corrector.pipeline import Estimate


def detect(
    inputs: Inputs,
    source: SourceOption = None,
    model: ModelOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each page instead.")] = False,
    wylie: WylieOption = False,
    id_prefix: IdPrefixOption = None,
) -> None:
    """Rank volumes by their estimated share of wrong syllables, worst first, without correcting them."""
    from zhudag.cli.context import input_pages
    from zhudag.cli.terminal import results_console, say
    from zhudag.corrector import loading
    from zhudag.offline.inputs import InputSet
    from zhudag.settings import load_settings

    reading = InputSet(inputs, source, wylie=wylie, id_prefix=id_prefix, keyed=False)
    corrector = loading.load_releases(load_settings(model=model).model_copy(update={"witnesses": None}))
    with input_pages(reading, "Detecting") as pages:
        if as_json:
            for estimate in corrector.estimate_pages(pages):
                print(json.dumps(vars(estimate), ensure_ascii=False))
        else:
            volumes = _by_volume(corrector.estimate_pages(pages))
            results_console().print(_ranking(volumes))
            for name, volume in volumes.items():
                for reason, count in volume.held_back.items():
                    say(f"{name}: {plural(count, 'page')} out of range. {reason}", "yellow")


@dataclass
class _VolumeEstimate:
    pages: int = 0
    skipped: int = 0
    syllables: int = 0
    errors: float = 0
    held_back: Counter[str] = field(default_factory=Counter)  # pages, by their reason

    @property
    def error_rate(self) -> float:
        return self.errors / self.syllables if self.syllables else -1


def _by_volume(estimates: Iterable["Estimate"]) -> dict[str, _VolumeEstimate]:
    """Worst first. A volume in another language has no estimate, and comes last."""
    volumes: dict[str, _VolumeEstimate] = defaultdict(_VolumeEstimate)
    for page in estimates:
        volume = volumes[page.volume or "(no volume)"]
        volume.pages += 1
        volume.skipped += page.reason is not None
        volume.syllables += page.syllables
        volume.errors += (page.error_rate or 0) * page.syllables
        volume.held_back.update([page.held_back] if page.held_back else [])
    return dict(sorted(volumes.items(), key=lambda item: -item[1].error_rate))


def _ranking(volumes: Mapping[str, _VolumeEstimate]) -> "Table":
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    numbers = (Column(title, justify="right") for title in ("wrong", "pages", "skipped", "held back"))
    table = Table(*numbers, Column("volume", overflow="fold"), box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, volume in volumes.items():
        counts = (f"{count:,}" for count in (volume.pages, volume.skipped, volume.held_back.total()))
        table.add_row(f"{volume.error_rate:.1%}" if volume.syllables else "", *counts, Text(printable(name)))
    return table
