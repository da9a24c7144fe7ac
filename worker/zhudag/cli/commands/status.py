"""`zhudag status`: lag, releases in use, and replays."""

from zhudag.cli.commands.worker import Group
from zhudag.cli.context import AsJson, Brokers, Config, Prefix, connect


def status(
    as_json: AsJson = False,
    group: Group = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Show how far behind the workers are, which releases they use, and the replays."""
    from zhudag.cli.terminal import plural, printable
    from zhudag.stream.monitoring.status import read_status

    found = read_status(connect(config, brokers=brokers, topic_prefix=topic_prefix, group=group))
    if as_json:
        print(found.model_dump_json(indent=2))
        return
    rows = [("workers", f"{found.workers} in the group {found.group}")]
    rows += [("lag", f"{plural(records, 'record')} on {topic}") for topic, records in found.lag.items()]
    rows += [
        ("release", f"{release} made the latest commit on {plural(partitions, 'partition')}")
        for release, partitions in sorted(found.releases.items())
    ]
    for replay in found.replays:
        where = f"{replay.left:,} of {plural(replay.size, 'record')} left, {replay.processes or 'none'} running"
        rows.append(("replay", f"{replay.name}: {'finished' if replay.state == 'finished' else where}"))
    for label, fact in rows:
        print(f"{label:<9}{printable(fact)}")
