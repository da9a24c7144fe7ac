"""Set other releases and rewriters beside the current release, in accuracy and speed, as a Markdown table.

    python scripts/compare_options.py PAIRS.jsonl --pages 100 --model RELEASE --rewriter MODEL

The measures are those of `zhudag evaluate`. Speed is over both sides of the pairs, by the clock, without loading.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

from zhudag.cli.terminal import say
from zhudag.rewriter.opinion import RewriterStats
from zhudag.settings import load_settings
from zhudag_trainer.evaluation.report import number
from zhudag_trainer.evaluation.results import evaluate
from zhudag_trainer.evaluation.running import cases, load_system
from zhudag_trainer.pairs import Pair, load_pairs

COLUMNS = [(system, rate) for system in ("confident", "suggested") for rate in ("ser_cut", "harmful")]


def rows(pairs: Sequence[Pair], model: str | None, rewriter: str) -> list[list[str]]:
    """One for each profile."""
    stats = RewriterStats()
    corrector = load_system(load_settings(model=model, rewriter=rewriter, processes=1), stats.add).corrector
    began = time.perf_counter()
    corrected = list(cases(corrector, "pairs", pairs))
    speed = sum(len(side) for pair in pairs for side in {pair.noisy, pair.clean}) / (time.perf_counter() - began)
    if stats.asked:
        say(f"{rewriter}: {stats}")
    name = corrected[0].event.model + (f" with the rewriter {Path(rewriter).name}" if rewriter else "")
    return [
        [name, profile, *(number(each.whole.systems[s].rates[rate], 1) for s, rate in COLUMNS), number(speed, 0)]
        for profile, each in evaluate(corrected).profiles.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--pages", type=int, default=100, help="at most, evenly spaced")
    parser.add_argument("--model", action="append", default=[])
    parser.add_argument("--rewriter", action="append", default=[])
    arguments = parser.parse_args()
    pairs = load_pairs(arguments.pairs).pairs
    pairs = pairs[:: 1 + (len(pairs) - 1) // arguments.pages]
    header = ["", "profile", *(f"{system}: `{rate}`" for system, rate in COLUMNS), "characters a second"]
    choices = [(model, "") for model in (None, *arguments.model)] + [(None, name) for name in arguments.rewriter]
    for row in (header, ["---"] * len(header), *(row for choice in choices for row in rows(pairs, *choice))):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
