"""`zhudag models`: which releases there are, and which is current."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from zhudag.cli.commands.diff import diff
from zhudag.cli.context import Config
from zhudag.messages import printable

if TYPE_CHECKING:
    from zhudag.releases.catalogue import Catalogue

app = typer.Typer(no_args_is_help=True, help="List releases, and choose the one that corrects by default.")

_RELEASE = "A version, `shipped`, a release's folder or a Hugging Face id."
ProfileOption = Annotated[Literal["ocr", "typed"] | None, typer.Option(help="For this profile's pages only.")]


@app.command("list")
def list_(config: Config = None) -> None:
    """List the shipped release and those in the models folder, and mark the current one."""
    from zhudag_trainer.releases.listing import list_releases

    _print(list_releases(_catalogue(config)))


@app.command()
def show(
    release: Annotated[str | None, typer.Argument(help=f"{_RELEASE} By default, the current one.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print release.json instead.")] = False,
    profile: Annotated[
        Literal["ocr", "typed"], typer.Option(help="Whose current release to show, where each has its own.")
    ] = "ocr",
    config: Config = None,
) -> None:
    """Check a release's files, and print its figures, thresholds and data."""
    from zhudag.releases.catalogue import find_release
    from zhudag.releases.manifest import check_release
    from zhudag_trainer.releases.card import model_card

    folder = find_release(release, _catalogue(config).folder, profile)
    manifest = check_release(folder)
    if as_json:
        print(json.dumps(manifest.model_dump(mode="json"), indent=2))
    else:
        _print([*model_card(manifest).splitlines(), f"The release is in {folder}."])


@app.command()
def promote(
    release: Annotated[str, typer.Argument(help=_RELEASE)],
    pairs: Annotated[
        list[Path] | None, typer.Option(help="Measure both releases on these pairs. May be repeated.")
    ] = None,
    ocr_pairs: Annotated[list[Path] | None, typer.Option(help="As --pairs, taking them all as OCR.")] = None,
    typed_pairs: Annotated[list[Path] | None, typer.Option(help="As --pairs, taking them all as typed.")] = None,
    profile: ProfileOption = None,
    config: Config = None,
) -> None:
    """Make a release current, unless it is worse. A profile on which it cannot be compared keeps its release."""
    from zhudag.cli import terminal
    from zhudag.releases.catalogue import PROFILES, find_release
    from zhudag.settings import load_settings
    from zhudag_events import Source
    from zhudag_trainer.releases.comparison import compare
    from zhudag_trainer.releases.listing import list_comparisons
    from zhudag_trainer.releases.promotion import make_current, place_for, refuse_worse

    catalogue = _catalogue(config)
    place = place_for(catalogue, candidate := find_release(release, catalogue.folder))
    chosen = [profile] if profile else PROFILES
    if not (current := {name: folder for name in chosen if (folder := catalogue.current(name)) != place}):
        terminal.say(f"{place.name} is current already.")
        return
    given: dict[Source | None, list[Path] | None] = {None: pairs, "ocr": ocr_pairs, "typed": typed_pairs}
    paths = [(path, source) for source, some in given.items() for path in some or ()]
    comparisons = compare(current, candidate, paths, load_settings(config).device, terminal)
    _print(list_comparisons(comparisons, place.name))
    refuse_worse(comparisons, place.name)
    make_current(catalogue, candidate, {one.profile: current[one.profile] for one in comparisons})
    _announce(catalogue, config)


@app.command()
def rollback(config: Config = None) -> None:
    """Return to the release that was current before the last promotion."""
    from zhudag_trainer.releases.promotion import roll_back

    roll_back(catalogue := _catalogue(config))
    _announce(catalogue, config)


app.command()(diff)


def _catalogue(config: Path | None) -> "Catalogue":
    from zhudag.releases.catalogue import Catalogue, models_folder
    from zhudag.settings import load_settings

    return Catalogue(models_folder(load_settings(config)))


def _announce(catalogue: "Catalogue", config: Path | None) -> None:
    from zhudag.cli.terminal import say
    from zhudag.settings import load_settings

    ocr, typed = catalogue.history()[-1].values()
    others = "" if ocr == typed else f" for ocr pages, and {typed.name} for typed pages"
    say(f"{ocr.name} is now current{others}. Restart running workers to use it.")
    settings = load_settings(config)
    if named := settings.model_for("ocr") or settings.model_for("typed"):
        say(f"Your settings name the release {named}, which wins over the current one.", "yellow")


def _print(lines: Iterable[str]) -> None:

    print(*map(printable, lines), sep="\n")
