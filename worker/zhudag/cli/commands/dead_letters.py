"""`zhudag dead-letters`: list the records that gave no edit event, and send them again."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from zhudag.cli.context import AsJson, Brokers, Config, Prefix, connect
from zhudag.errors import ZhudagError
from zhudag.messages import plural, printable

if TYPE_CHECKING:
    from zhudag.stream.cluster import Cluster
    from zhudag_events import DeadLetter

app = typer.Typer(no_args_is_help=True, help="List the records that gave no edit event, and send them again.")

Places = Annotated[
    list[str] | None, typer.Argument(metavar="[PLACE]...", help="TOPIC:PARTITION:OFFSET, as listed; all if none.")
]
CauseOption = Annotated[str | None, typer.Option(help="Only malformed, too_large, engine_error or event_too_large.")]


@app.command("list")
def list_(
    places: Places = None,
    cause: CauseOption = None,
    only_open: Annotated[
        bool, typer.Option("--open", help="Leave out those sent again, or replaced by a later record.")
    ] = False,
    as_json: AsJson = False,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Print each dead letter's place, cause, key and detail. With --json, the record too, in URL-safe base64."""
    from zhudag.cli.terminal import say
    from zhudag.stream.dead_letters import place_of, still_open

    cluster = connect(config, brokers=brokers, topic_prefix=topic_prefix)
    letters, count = _chosen(cluster, places, cause), 0
    for letter in (found.letter for found in still_open(cluster, letters)) if only_open else letters:
        count += 1
        key = (letter.key or b"-").decode(errors="backslashreplace")
        columns = map(printable, [place_of(letter), letter.cause, key, letter.detail])
        print(letter.model_dump_json() if as_json else "\t".join(columns))
    say(f"{plural(count, 'dead letter')}.")


@app.command()
def resend(
    places: Places = None,
    cause: CauseOption = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Put the records back for the workers, once the cause is mended. Those replaced or sent already are left out."""
    from zhudag.cli.terminal import progress, say
    from zhudag.stream import dead_letters

    cluster = connect(config, brokers=brokers, topic_prefix=topic_prefix)
    with progress("Looking for the records"):
        letters = list(_chosen(cluster, places, cause))
        outcomes = dead_letters.resend(cluster, dead_letters.still_open(cluster, letters))
    say(f"Sent {plural(outcomes['sent'], 'record')} again.")
    left_out = {
        "sent again before, or replaced by a later record": len(letters) - outcomes.total(),
        "still no valid page; mend them at their source": outcomes["no_page"],
        "no longer on the topic, and too large for a dead letter; ingest them again": outcomes["gone"],
    }
    for why, count in left_out.items():
        if count:
            say(f"Left out {count:,}: {why}.", "yellow")


def _chosen(cluster: "Cluster", places: list[str] | None, cause: str | None) -> Iterator["DeadLetter"]:

    from zhudag.stream.dead_letters import place_of, read_dead_letters
    from zhudag_events import Cause

    if cause not in (None, *get_args(Cause)):
        raise ZhudagError(f"There is no cause {cause!r}. The causes are: {', '.join(get_args(Cause))}.")
    wanted = set(places or ())
    missing = wanted.copy()
    for letter in read_dead_letters(cluster):
        missing.discard(place := place_of(letter))
        if cause in (None, letter.cause) and (not wanted or place in wanted):
            yield letter
    if missing:
        raise ZhudagError(f"No dead letter is for {min(missing)!r}. `zhudag dead-letters list` prints the places.")
