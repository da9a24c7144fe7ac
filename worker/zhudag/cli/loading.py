"""Load the corrector that the worker would use. That takes seconds, so say so meanwhile."""

from pathlib import Path

from zhudag.cli.terminal import progress
from zhudag.rewriter.opening import Hearings, second_opinion
from zhudag.settings import load_settings
from zhudag.stream.routing import Corrects, open_corrector


def load_corrector(model: str | None, protected: Path | None = None) -> Corrects:
    with progress("Loading the model"):
        return open_corrector(load_settings(model=model, protected=protected))


def add_rewriter(corrector: Corrects, **flags: object) -> tuple[Corrects, Hearings | None]:
    """With the rewriter of the flags or the settings, and the count of its replies; or as it was, if there is none."""
    settings, hearings = load_settings(None, **flags), Hearings()
    if not settings.rewriter:
        return corrector, None
    with progress("Loading the rewriter"):
        return second_opinion(corrector.correct_pages, settings, hearings.add), hearings
