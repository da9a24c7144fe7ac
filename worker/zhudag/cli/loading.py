"""Load the corrector that the worker would use. That takes seconds, so say so meanwhile."""

from pathlib import Path

from zhudag.cli.terminal import progress
from zhudag.settings import load_settings
from zhudag.stream.routing import Corrects, open_corrector


def load_corrector(model: str | None, protected: Path | None = None) -> Corrects:
    with progress("Loading the model"):
        return open_corrector(load_settings(model=model, protected=protected))
