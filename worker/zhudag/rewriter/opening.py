"""The rewriter that the settings name, and the count of what came of asking it."""

import math
from collections.abc import Callable, Iterable, Iterator
from types import SimpleNamespace
from typing import cast

from zhudag.corrector import PageCorrector
from zhudag.corrector.loading import _load_rewriter
from zhudag.rewriter.opinion import Report, RewriterStats, SecondOpinion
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
    corrector = cast(PageCorrector, SimpleNamespace(correct_pages=first, identity=""))
    return SecondOpinion(
        corrector,
        _load_rewriter(settings.rewriter or "", settings),
        terms,
        report,
        volumes,
        settings.rewriter_unsure,
        seconds,
    )


Hearings = RewriterStats
