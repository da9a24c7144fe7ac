"""`zhudag train`."""

from pathlib import Path
from typing import Annotated

import typer


def train(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A TOML file; see docs/training.md.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The release's folder. By default, its version in the models folder."),
    ] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. By default, CUDA when present.")] = None,
) -> None:
    """Train a release or a rewriter. After an interruption, the same command goes on from the last checkpoint."""
    from zhudag.cli import terminal
    from zhudag.cli.terminal import say
    from zhudag.releases.catalogue import models_folder
    from zhudag.settings import load_settings
    from zhudag_trainer.config import load_config

    run, settings = load_config(config), load_settings(device=device)

    from zhudag.corrector.devices import choose_device
    from zhudag_trainer.train import train as train_release

    chosen = choose_device(settings.device)
    if run.rewriter:
        from zhudag_trainer.rewriter import train_rewriter

        folder = output or Path(run.version)  # it is no release, so it stays out of the models folder
        train_rewriter(run, run.rewriter, folder, chosen, terminal)
        say(f"Wrote the rewriter {folder}. To measure it: zhudag evaluate PAIRS --rewriter {folder}")
        return
    folder = output or models_folder(settings) / run.version
    manifest = train_release(run, folder, chosen, terminal)
    for profile, each in manifest.profiles.items():
        if each.figures:
            metrics = ", ".join(f"{name} {value:g}" for name, value in each.figures.metrics.items())
            say(f"{profile}, on {each.figures.pages:,} test pages: {metrics}")
        if each.thresholds.confident >= 1:
            say(f"{profile}: no edit will be confident, as no threshold met the policy on validation pages.", "yellow")
    say(f"Wrote release {run.version}. To make it the default: zhudag models promote {folder}")
