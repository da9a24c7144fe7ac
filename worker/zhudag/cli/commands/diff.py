"""`zhudag models diff`: what a release would change, from a shadow replay."""

import json
from collections import Counter
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from zhudag.cli.context import Brokers, Config, Prefix, connect
from zhudag.errors import ZhudagError
from zhudag.messages import plural, printable

if TYPE_CHECKING:
    from zhudag.stream.replay.diff import ShadowDiff
    from zhudag.stream.replay.plan import ReplayPlan

# Of a page's examples: the heading, the change, and whether the old edit (0) or the new is shown.
_SECTIONS = [
    ("added", "added", 1),
    ("dropped", "dropped", 0),
    ("changed from", "changed", 0),
    ("changed to", "changed", 1),
]


def diff(
    replay: Annotated[str | None, typer.Argument(help="A shadow replay's name. By default, the latest.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Compare with this release's events, not the latest.")
    ] = None,
    show: Annotated[int, typer.Option(min=0, metavar="PAGES", help="Show the edits of this many pages.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print every difference instead, as JSON Lines.")] = False,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Show which edits a release adds, drops and changes, after `zhudag replay --shadow`."""
    from zhudag.cli.terminal import progress, say
    from zhudag.stream.replay.diff import ShadowDiff
    from zhudag.stream.replay.plan import read_plans

    cluster = connect(config, brokers=brokers, topic_prefix=topic_prefix)
    plan = _shadow_plan(read_plans(cluster), replay)
    if plan.state != "finished":
        say(f"The replay {plan.name} is not finished, so this covers only the pages that it has done.", "yellow")
    with closing(ShadowDiff(cluster)) as comparison:
        with progress("Reading both topics") as advance:
            comparison.read(plan.edits_topic, against, advance)
        whose = f"by {against}" if against else f"on {cluster.topics.edits}"
        paired, unpaired = comparison.count()
        if not paired:
            raise ZhudagError(
                f"Nothing to compare: none of the replay's {plural(unpaired, 'page')} has an event {whose}."
                " Let the workers catch up, or check --against."
            )
        if unpaired:
            say(f"Left out {plural(unpaired, 'page')} with no event {whose} for the same text.", "yellow")
        if as_json:
            _print_all(comparison)
        elif _print_summary(comparison):
            _print_examples(comparison, show)


def _shadow_plan(plans: dict[str, "ReplayPlan"], name: str | None) -> "ReplayPlan":
    shadows = [plan for plan in plans.values() if plan.request.shadow]
    if not shadows:
        raise ZhudagError("There is no shadow replay. Make one: zhudag replay --model M --shadow")
    if not (found := [plan for plan in shadows if name in (None, plan.name, *plan.request.releases.values())]):
        raise ZhudagError(f"There is no shadow replay {name!r}. There are: {', '.join(plan.name for plan in shadows)}.")
    return found[-1]


def _print_all(comparison: "ShadowDiff") -> None:

    from zhudag.stream.replay.diff import differences

    for old, new in comparison.pairs():
        page = {"id": new.id, "text_sha256": new.text_sha256, "old_model": old.model, "new_model": new.model}
        for difference in differences(old.edits, new.edits):
            if difference.change != "kept":
                edits = {side: edit and edit.model_dump() for side, edit in difference._asdict().items()}
                print(json.dumps(page | {"change": difference.change} | edits))


def _print_summary(comparison: "ShadowDiff") -> bool:
    """True if anything differs. A changed edit counts under its new tier."""
    from zhudag.stream.replay.diff import DifferenceKind, differences
    from zhudag_events import ProfileName, Tier

    edits, pages, differing = Counter[tuple[str, str, str]](), Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for old, new in comparison.pairs():
        found = differences(old.edits, new.edits)
        edits.update((new.profile.name, edit.tier, one.change) for one in found if (edit := one.new or one.old))
        pages[old.model, new.model] += 1
        differing[old.model, new.model] += any(one.change != "kept" for one in found)
    for releases, count in pages.items():
        names = printable(" → ".join(releases))
        print(f"{names}: the edits differ on {differing[releases]:,} of {plural(count, 'page')}.")
    changes = get_args(DifferenceKind)
    print(f"\n{'profile':<9}{'tier':<10}", *(f"{change:>10}" for change in changes))
    for profile in get_args(ProfileName):
        for tier in get_args(Tier):
            print(f"{profile:<9}{tier:<10}", *(f"{edits[profile, tier, change]:>10,}" for change in changes))
    return differing.total() > 0


def _print_examples(comparison: "ShadowDiff", pages: int) -> None:
    from zhudag.cli.terminal import results_console
    from zhudag.stream.replay.diff import differences
    from zhudag.writers.edits import describe_edits

    console = results_console()
    for page, old, new in islice(comparison.examples(), pages):
        found = differences(old.edits, new.edits)
        console.print()
        for title, change, side in _SECTIONS:
            if edits := [one[side] for one in found if one.change == change]:
                shown = new.model_copy(update={"edits": edits, "reason": None})
                console.print(describe_edits(f"{page.id}: {title}", page.text, shown))
