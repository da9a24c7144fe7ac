"""`zhudag index`: other editions and other OCR readings in, an index of witnesses out."""

from pathlib import Path
from typing import Annotated

import typer

from zhudag.cli.options import Inputs, SourceOption, WylieOption

IndexOut = Annotated[Path, typer.Option("--out", "-o", metavar="INDEX", help="A new folder.", show_default=False)]


def index(inputs: Inputs, out: IndexOut, source: SourceOption = None, wylie: WylieOption = False) -> None:
    """Index other editions and other OCR readings, for --witnesses.

    An input may itself be an index, whose shards the new one then shares. That adds to an index, or joins several.
    """
    from zhudag.cli.context import input_pages
    from zhudag.cli.terminal import say
    from zhudag.messages import plural
    from zhudag.offline.inputs import InputSet
    from zhudag.witnesses.building import build_index
    from zhudag.witnesses.index import WitnessIndex, is_index

    included = [WitnessIndex(path) for path in inputs if is_index(path)]
    reading = InputSet([path for path in inputs if not is_index(path)], source, wylie=wylie, keyed=False, alone=True)
    with input_pages(reading, "Indexing") as pages:
        made = build_index(pages, out, included)
        sizes = plural(made.pages, "page"), plural(made.syllables, "syllable"), plural(len(made.records), "shard")
        say("Indexed {} ({}) in {}.".format(*sizes) + f" The index's identity is {made.identity[:8]}.")
        say(f"To use it: zhudag correct INPUT --witnesses {out}", "dim")
