"""The one place where settings become a corrector. Call it before starting any thread, as it may fork."""

import math

from zhudag.corrector.corrector import Corrector, PageCorrector
from zhudag.errors import ZhudagError
from zhudag.releases.catalogue import find_releases
from zhudag.rewriter.opinion import Report, SecondOpinion
from zhudag.rewriter.protocol import Rewriter
from zhudag.rules.terms import read_terms
from zhudag.settings import Settings


def load_corrector(settings: Settings, report: Report | None = None, *, serving: bool = False) -> PageCorrector:
    """The releases that the settings name, and their rewriter if they name one. `report` hears what it answered.

    `serving` is for a worker: every process starts at once, and however slow the rewriter is, a batch ends long before
    the worker would count as stalled.
    """
    corrector = load_releases(settings)
    if serving:
        corrector.start_processes()
    return add_rewriter(corrector, settings, report, settings.stall_seconds / 2 if serving else math.inf)


def load_releases(settings: Settings) -> Corrector:
    """A corrector without the rewriter. Its releases share one pool of processes."""
    return Corrector(
        find_releases(settings),
        device=settings.device,
        terms=read_terms(settings.protected) if settings.protected else (),
        processes=settings.processes,
        bf16=settings.bf16,
        witnesses=settings.witnesses,
    )


def add_rewriter(
    corrector: Corrector, settings: Settings, report: Report | None = None, seconds: float = math.inf
) -> PageCorrector:
    """The corrector with the rewriter that the settings name, or as it was if they name none."""
    if not settings.rewriter:
        return corrector
    volumes = {volume.strip() for volume in settings.rewriter_volumes.split(",")} - {""}
    rewriter = _load_rewriter(settings.rewriter, settings)
    return SecondOpinion(corrector, rewriter, corrector.terms, report, volumes, settings.rewriter_unsure, seconds)


def _load_rewriter(name: str, settings: Settings) -> Rewriter:
    if not name.lower().startswith(("http://", "https://")):
        from zhudag.corrector.devices import choose_device
        from zhudag.rewriter.seq2seq import Seq2Seq

        return Seq2Seq(name, choose_device(settings.device))
    if not (settings.rewriter_model and settings.rewriter_budget):
        raise ZhudagError(
            "An endpoint needs the name of its model and a budget of characters."
            " Set ZHUDAG_REWRITER_MODEL and ZHUDAG_REWRITER_BUDGET."
        )
    from zhudag.rewriter.endpoint import Endpoint

    return Endpoint(
        name, settings.rewriter_model, settings.rewriter_key, settings.rewriter_budget, settings.rewriter_timeout
    )
