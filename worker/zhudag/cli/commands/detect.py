"""`zhudag detect`: how damaged each volume or page is, to choose what to correct or to OCR again."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from zhudag.cli.options import IdPrefixOption, Inputs, ModelOption, SourceOption, WylieOption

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
    import json

    from zhudag.cli.context import input_pages
    from zhudag.cli.terminal import progress, results_console
    from zhudag.offline.inputs import InputSet
    from zhudag.releases.catalogue import find_release, models_folder
    from zhudag.settings import load_settings

    settings = load_settings(model=model)
    folder = find_release(settings.model, models_folder(settings))
    reading = InputSet(inputs, source, wylie=wylie, id_prefix=id_prefix, keyed=False)
    with progress("Loading the model"):
        from zhudag import Corrector

        corrector = Corrector(folder, device=settings.device, processes=settings.processes)
    with input_pages(reading, "Detecting") as pages:
        if as_json:
            for estimate in corrector.estimate_pages(pages):
                print(json.dumps(vars(estimate), ensure_ascii=False))
        else:
            results_console().print(_ranking(corrector.estimate_pages(pages)))


def _ranking(estimates: Iterable["Estimate"]) -> "Table":
    from collections import Counter, defaultdict

    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    from zhudag.messages import printable

    volumes: dict[str, Counter[str]] = defaultdict(Counter)
    for page in estimates:
        per_mille = round(1000 * (page.error_rate or 0)) * page.syllables
        counts = volumes[page.volume or "(no volume)"]
        counts.update(pages=1, skipped=page.reason is not None, syllables=page.syllables, per_mille=per_mille)
    rates = {name: counts["per_mille"] / max(counts["syllables"], 1) / 1000 for name, counts in volumes.items()}
    numbers = (Column(title, justify="right") for title in ("wrong", "pages", "skipped"))
    table = Table(*numbers, Column("volume", overflow="fold"), box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in sorted(rates, key=rates.__getitem__, reverse=True):
        counts = volumes[name]
        rate = f"{rates[name]:.1%}" if counts["syllables"] else ""
        table.add_row(rate, f"{counts['pages']:,}", f"{counts['skipped']:,}", Text(printable(name)))
    return table
