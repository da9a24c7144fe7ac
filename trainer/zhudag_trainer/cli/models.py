"""`zhudag models`: which releases there are, and which is current."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from zhudag.cli.commands.diff import diff
from zhudag.cli.context import Config
from zhudag.errors import ZhudagError

if TYPE_CHECKING:
    from zhudag.releases.catalogue import Catalogue

models = typer.Typer(no_args_is_help=True, help="List releases, and choose the one that corrects by default.")
app = typer.Typer()
app.add_typer(models, name="models")

_RELEASE = "A version, `shipped`, a release's folder or a Hugging Face id."


@models.command("list")
def list_(config: Config = None) -> None:
    """List the shipped release and those in the models folder, and mark the current one."""
    from zhudag_trainer.releases.listing import list_releases

    _print(list_releases(_catalogue(config)))


@models.command()
def show(
    release: Annotated[str | None, typer.Argument(help=f"{_RELEASE} By default, the current one.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print release.json instead.")] = False,
    config: Config = None,
) -> None:
    """Check a release's files, and print its figures, thresholds and data."""
    import json

    from zhudag.releases.catalogue import find_release
    from zhudag.releases.manifest import check_release
    from zhudag_trainer.releases.card import model_card

    folder = find_release(release, _catalogue(config).folder)
    manifest = check_release(folder)
    if as_json:
        print(json.dumps(manifest.model_dump(mode="json"), indent=2))
    else:
        _print([*model_card(manifest).splitlines(), f"The release is in {folder}."])


@models.command()
def promote(
    release: Annotated[str, typer.Argument(help=_RELEASE)],
    pairs: Annotated[
        list[Path] | None, typer.Option(help="Measure both releases on these pairs. May be repeated.")
    ] = None,
    ocr_pairs: Annotated[list[Path] | None, typer.Option(help="As --pairs, taking them all as OCR.")] = None,
    typed_pairs: Annotated[list[Path] | None, typer.Option(help="As --pairs, taking them all as typed.")] = None,
    config: Config = None,
) -> None:
    """Make a release current, unless it is worse on either profile or on clean text."""
    from zhudag.cli.terminal import progress, say
    from zhudag.releases.catalogue import find_release
    from zhudag.releases.manifest import check_release, load_release
    from zhudag.settings import load_settings
    from zhudag_events import ProfileName, Source
    from zhudag_trainer.releases.comparison import StoredRelease, compare, held_out, measure, recorded_figures
    from zhudag_trainer.releases.listing import list_comparisons
    from zhudag_trainer.releases.promotion import make_current, place_for

    catalogue = _catalogue(config)
    folders = catalogue.current(), find_release(release, catalogue.folder)
    current, candidate = (StoredRelease(folder, check_release(folder)) for folder in folders)
    if (place := place_for(catalogue, candidate.folder)) == current.folder:
        say(f"{place.name} is current already.")
        return
    given: dict[Source | None, list[Path] | None] = {None: pairs, "ocr": ocr_pairs, "typed": typed_pairs}
    paths = [(path, source) for source, some in given.items() for path in some or ()]
    sets = held_out(paths, (current.manifest, candidate.manifest), say)
    before, after = recorded_figures(current, candidate, [name for name in get_args(ProfileName) if name not in sets])
    with progress("Loading the model"):
        load_release(candidate.folder)  # whatever its figures, it has to run here
    if sets:
        device = load_settings(config).device
        with progress("Measuring both releases", 2 * sum(map(len, sets.values()))) as advance:
            before = {**before, **measure(current.folder, sets, device, advance)}
            after = {**after, **measure(candidate.folder, sets, device, advance)}
    comparisons = compare(before, after)
    _print(list_comparisons(comparisons, current.folder.name, place.name))
    if worse := [f"{one.profile} {one.metric}" for one in comparisons if one.is_worse]:
        raise ZhudagError(
            f"{place.name} is worse than {current.folder.name} in {', '.join(worse)}, so it was not promoted."
            " To use it all the same, name it with --model or the `model` setting."
        )
    make_current(catalogue, candidate.folder, current.folder)
    _announce(catalogue, config)


@models.command()
def rollback(config: Config = None) -> None:
    """Return to the release that was current before the last promotion."""
    from zhudag_trainer.releases.promotion import roll_back

    roll_back(catalogue := _catalogue(config))
    _announce(catalogue, config)


models.command()(diff)


def _catalogue(config: Path | None) -> "Catalogue":
    from zhudag.releases.catalogue import Catalogue, models_folder
    from zhudag.settings import load_settings

    return Catalogue(models_folder(load_settings(config)))


def _announce(catalogue: "Catalogue", config: Path | None) -> None:
    from zhudag.cli.terminal import say
    from zhudag.settings import load_settings

    say(f"{catalogue.current().name} is now current. Restart running workers to use it.")
    settings = load_settings(config)
    if named := settings.model_for("ocr") or settings.model_for("typed"):
        say(f"Your settings name the release {named}, which wins over the current one.", "yellow")


def _print(lines: Iterable[str]) -> None:
    from zhudag.messages import printable

    print(*map(printable, lines), sep="\n")
