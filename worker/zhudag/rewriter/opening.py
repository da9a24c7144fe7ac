"""The rewriter that the settings name, and the count of what came of asking it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from zhudag.errors import ZhudagError
from zhudag.rewriter.opinion import Outcome, Report, SecondOpinion
from zhudag.rewriter.protocol import Discarded, Rewriter, Unanswered
from zhudag.rules.terms import Terms, read_terms
from zhudag.settings import Settings
from zhudag_events import EditEvent, Page


def second_opinion(
    first: Callable[[Iterable[Page]], Iterator[EditEvent]],
    settings: Settings,
    report: Report,
    seconds: float = math.inf,
) -> SecondOpinion:
    terms = Terms(read_terms(settings.protected) if settings.protected else [])
    volumes = {volume.strip() for volume in settings.rewriter_volumes.split(",")} - {""}
    return SecondOpinion(first, _open(settings), terms, report, volumes, settings.rewriter_unsure, seconds)


def _open(settings: Settings) -> Rewriter:
    named = settings.rewriter or ""
    if not named.lower().startswith(("http://", "https://")):
        from zhudag.corrector.devices import choose_device
        from zhudag.rewriter.seq2seq import Seq2Seq

        return Seq2Seq(named, choose_device(settings.device))
    if not (settings.rewriter_model and settings.rewriter_budget):
        raise ZhudagError(
            "An endpoint needs the name of its model and a budget of characters."
            " Set ZHUDAG_REWRITER_MODEL and ZHUDAG_REWRITER_BUDGET."
        )
    from zhudag.rewriter.endpoint import Endpoint

    return Endpoint(
        named, settings.rewriter_model, settings.rewriter_key, settings.rewriter_budget, settings.rewriter_timeout
    )


class Hearings:
    """Counts passages by their outcome. `add` is a `Report`."""

    def __init__(self) -> None:
        self.asked, self.lost = 0, Counter[Discarded | Unanswered]()

    def add(self, page: Page, outcomes: Sequence[Outcome]) -> None:
        self.asked += len(outcomes)
        self.lost.update(outcome for outcome in outcomes if not isinstance(outcome, list))

    @property
    def unanswered(self) -> int:
        return sum(count for outcome, count in self.lost.items() if isinstance(outcome, Unanswered))

    def __str__(self) -> str:
        """`Second opinion on 9 of 12 passages; 3 thrown away, as it drops text.`"""
        clauses = [f"Second opinion on {self.asked - self.lost.total():,} of {self.asked:,} passages"]
        for outcome, count in self.lost.most_common():
            fate = "unanswered, as" if isinstance(outcome, Unanswered) else "with the reply thrown away, as"
            clauses.append(f"{count:,} {fate} {outcome.reason}")
        return "; ".join(clauses) + "."
