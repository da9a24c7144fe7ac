"""`zhudag index`: other editions and other OCR readings in, an index of witnesses out."""

import shlex
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from zhudag.cli.options import Inputs, SourceOption, WylieOption
from zhudag.errors import ZhudagError

IndexOut = Annotated[Path, typer.Option("--out", "-o", metavar="INDEX", help="A new folder.", show_default=False)]


def index(inputs: Inputs, out: IndexOut, source: SourceOption = None, wylie: WylieOption = False) -> None:
    """Index other editions and other OCR readings, for --witnesses.

    An input may itself be an index, whose shards the new one then shares. That adds to an index, or joins several.
    """
    from zhudag.cli.context import input_pages
    from zhudag.cli.terminal import say
    from zhudag.folders import is_index
    from zhudag.ingest import STANDARD_INPUT
    from zhudag.ingest.citations import named_by_file
    from zhudag.messages import plural
    from zhudag.offline.inputs import InputSet
    from zhudag.witnesses.building import NothingToIndexError, build_index
    from zhudag.witnesses.index import WitnessIndex

    # An index cannot be added to in place, so a mistyped name must not leave one that lacks a part.
    if missing := next((path for path in inputs if path != STANDARD_INPUT and not path.exists()), None):
        raise ZhudagError(f"{missing} does not exist, so no index was made. Check the path.")
    texts = [path for path in inputs if not is_index(path)]
    included = [WitnessIndex(path) for path in inputs if is_index(path)]
    for folder in filter(Path.is_dir, texts):
        for inner in sorted(set(filter(is_index, filter(Path.is_dir, folder.iterdir()))) - set(inputs)):
            say(f"{inner} is an index, and is left out. To join it, name it among the inputs.", "yellow")

    reading = InputSet(texts, source, wylie=wylie, keyed=False, alone=True)
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # which removes the draft
    try:
        with input_pages(reading, "Indexing", named_by_file(texts)) as pages:
            made = build_index(pages, out, included)
            sizes = plural(made.pages, "page"), plural(made.syllables, "syllable"), plural(len(made.records), "shard")
            say("Indexed {} ({}) in {}.".format(*sizes) + f" The index's identity is {made.identity[:8]}.")
            name = shlex.quote(str(out))
            say(f"To use it: zhudag correct INPUT --witnesses {name}", "dim")
            if reading.faults:
                say(f"To add what could not be read, once it is mended: zhudag index {name} INPUT -o NEW-INDEX", "dim")
    except NothingToIndexError:
        if not reading.faults:
            raise
        raise ZhudagError("No Tibetan text could be read (see above), so no index was made.") from None
    finally:
        signal.signal(signal.SIGTERM, previous)
