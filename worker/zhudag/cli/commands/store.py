"""`zhudag store`: fill the etext store from Kafka, list and remove its volumes, and choose whose edits it shows."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from zhudag.cli.context import Brokers, Config, LogFormat, Prefix, UntilIdle, service, stop_on_signal
from zhudag.cli.options import ModelOption, ProtectedOption, WitnessesOption
from zhudag.messages import plural, printable

if TYPE_CHECKING:
    from zhudag.store import Store

Location = Annotated[
    str | None,
    typer.Option("--store", metavar="FILE|URL", help="A SQLite file or a PostgreSQL URL; your own store if unset."),
]
Volumes = Annotated[
    list[str] | None, typer.Option("--volume", metavar="NAME", help="Only this volume; may be given several times.")
]

app = typer.Typer()


def open_store(location: str | None, config: Path | None) -> "Store":
    """A store that must exist already, so that a slip in its name is not answered with an empty one."""
    from zhudag.settings import load_settings
    from zhudag.store import Store

    return Store(load_settings(config, store=location).store, create=False)


@app.callback(invoke_without_command=True, subcommand_metavar="[COMMAND]")
def fill(
    context: typer.Context,
    until_idle: UntilIdle = False,
    location: Location = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    log_format: LogFormat = None,
    config: Config = None,
) -> None:
    """Read pages and edit events from Kafka into the etext store, from where it last stopped."""
    if context.invoked_subcommand:
        context.obj = location, config
        return

    from zhudag.cli.logs import announce, showing_progress
    from zhudag.store import Store
    from zhudag.store.records import collect_seldom
    from zhudag.stream.monitoring.log import log
    from zhudag.stream.store_sink import fill_store

    collect_seldom()
    pages = events = unreadable = set_aside = 0
    with (
        service(config, brokers=brokers, topic_prefix=topic_prefix, store=location, log_format=log_format) as cluster,
        Store(cluster.settings.store) as store,
        stop_on_signal() as stop,
    ):
        log.info("Store ready", store=store.location, brokers=cluster.settings.brokers)
        with showing_progress("Storing", None) as report:
            for batch in fill_store(cluster, store, until_idle=until_idle, stop=stop):
                pages, events = pages + batch.pages, events + batch.events
                unreadable, set_aside = unreadable + batch.unreadable, set_aside + batch.set_aside
                report(pages + events + unreadable + set_aside)
    announce(f"Read {plural(pages, 'page')} and {plural(events, 'edit event')} into {store.location}.")
    if unreadable:
        announce(f"Passed over {plural(unreadable, 'unreadable record')}. The log above has each.")
    if set_aside:
        announce(
            f"Set aside {plural(set_aside, 'record')} of an unknown schema. Each is kept in the store, and is read"
            " when this command next starts with a newer zhudag or the right schema registry."
        )
    if unreadable or set_aside:
        raise typer.Exit(1)


@app.command()
def volumes(context: typer.Context, location: Location = None, config: Config = None) -> None:
    """List the store's volumes, with their pages and edits."""
    from zhudag.cli.terminal import say
    from zhudag.store.queries import list_volumes

    with open_store(location or context.obj[0], config or context.obj[1]) as store, store.reading() as connection:
        rows = list_volumes(connection, "natural", 0, 2**31)
    width = min(max((len(row["name"]) for row in rows), default=0), 60)
    for row in rows:
        pages = f"{plural(row['pages'], 'page')}, {row['reviewed']:,} reviewed"
        edits = f"{plural(row['open'], 'open edit')}, {row['accepted']:,} accepted"
        print(f"{printable(row['name']):{width}}  {pages}; {edits}")
    if not rows:
        say("The store has no volumes.")


@app.command()
def remove(
    context: typer.Context,
    volume: Annotated[str, typer.Argument(help="Its name; the hash may be left out if only one volume fits.")],
    location: Location = None,
    config: Config = None,
) -> None:
    """Take a volume out of the store. Its decisions are kept, and return if it is added again under that name."""
    from zhudag.cli.terminal import say

    with open_store(location or context.obj[0], config or context.obj[1]) as store:
        removed = store.remove(volume)
    say(f"Removed the {plural(removed['pages'], 'page')} of {removed['name']}. Its decisions are kept.")


@app.command()
def correct(
    context: typer.Context,
    volume: Volumes = None,
    model: ModelOption = None,
    witnesses: WitnessesOption = None,
    protected: ProtectedOption = None,
    location: Location = None,
    config: Config = None,
) -> None:
    """Correct the stored pages again, as with a new release. Decisions are kept."""
    from zhudag.cli.terminal import say, tracking
    from zhudag.corrector.loading import load_corrector
    from zhudag.settings import load_settings
    from zhudag.store.correcting import correct_stored

    config, done = config or context.obj[1], 0
    corrector = load_corrector(load_settings(config, model=model, witnesses=witnesses, protected=protected))
    with open_store(location or context.obj[0], config) as store:
        with tracking("Correcting", None) as report:
            for pages in correct_stored(store, corrector, volume or ()):
                done += pages
                report(done, plural(done, "page"))
        say(f"Corrected {plural(done, 'page')} in {store.location}.")
        _print_releases(store)


@app.command()
def releases(context: typer.Context, location: Location = None, config: Config = None) -> None:
    """List the releases whose edits the store holds, and which is current for each profile."""
    with open_store(location or context.obj[0], config or context.obj[1]) as store:
        _print_releases(store)


@app.command()
def use(
    context: typer.Context,
    release: Annotated[str, typer.Argument(help="A version, or `newest` to follow the newest again.")],
    profile: Annotated[Literal["ocr", "typed"] | None, typer.Option(help="Both if unset.")] = None,
    location: Location = None,
    config: Config = None,
) -> None:
    """Make a release current, as to roll an upgrade back. No edit or decision is lost."""
    from zhudag.cli.terminal import tracking
    from zhudag.store.releases import use_release

    with open_store(location or context.obj[0], config or context.obj[1]) as store:
        recounting = use_release(
            store, None if release == "newest" else release, [profile] if profile else ["ocr", "typed"]
        )
        with tracking("Recounting", None) as report:
            done = 0
            for pages in recounting:
                done += pages
                report(done, plural(done, "page"))
        _print_releases(store)


def _print_releases(store: "Store") -> None:
    from zhudag.cli.terminal import say
    from zhudag.store.releases import list_releases

    with store.reading() as connection:
        statuses = list_releases(connection)
    width = max((len(each.release) for each in statuses), default=0)
    for each in statuses:
        note = "  current, pinned" if each.pinned else "  current" if each.current else ""
        print(f"{each.profile:5}  {printable(each.release):{width}}  shown on {plural(each.pages, 'page')}{note}")
    if not statuses:
        say("The store has no edit events yet.")
