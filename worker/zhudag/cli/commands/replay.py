"""`zhudag replay`: correct the pages on Kafka again, beside the live workers."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from zhudag.cli.commands.worker import Device, Listen, MaxDeadLetters, OcrModel, TypedModel
from zhudag.cli.context import Brokers, Config, LogFormat, Prefix, service, stop_on_signal
from zhudag.cli.options import ModelOption, ProtectedOption, RewriterOption, RewriterUnsureOption, RewriterVolumesOption
from zhudag.errors import ZhudagError


def _time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write it as 2027-01-31, 2027-01-31T14:00 or 2027-01-31T14:00+05:45") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def replay(
    model: ModelOption = None,
    since: Annotated[
        datetime | None,
        typer.Option(parser=_time, metavar="TIME", help="Only pages published from then on; UTC unless it says."),
    ] = None,
    volume: Annotated[list[str] | None, typer.Option(help="Only this volume's pages. May be repeated.")] = None,
    shadow: Annotated[
        bool, typer.Option("--shadow", help="Write to a topic of its own, for `zhudag models diff`.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="Made from the release and the other options if unset.")] = None,
    ocr_model: OcrModel = None,
    typed_model: TypedModel = None,
    protected: ProtectedOption = None,
    rewriter: RewriterOption = None,
    rewriter_volumes: RewriterVolumesOption = None,
    rewriter_unsure: RewriterUnsureOption = None,
    device: Device = None,
    max_dead_letters: MaxDeadLetters = None,
    listen: Listen = None,
    log_format: LogFormat = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Correct the pages on Kafka again with a release. Run it again to resume, or elsewhere to share the work."""
    flags = {key: value for key, value in locals().items() if key not in ("since", "volume", "shadow", "name")}

    from zhudag.cli.logs import announce, showing_progress
    from zhudag.cli.terminal import plural
    from zhudag.stream.monitoring.metrics import monitor_lag
    from zhudag.stream.replay.plan import ReplayRequest, check_name, plan_replay
    from zhudag.stream.replay.runner import Replay
    from zhudag.stream.service import start_service

    if name is not None:
        check_name(name)
    with service(**flags) as cluster, start_service(cluster) as running:
        # With other protected terms or another rewriter it is another replay, and neither resumes the other.
        releases = {profile: release + running.label for profile, release in running.releases.items()}
        request = ReplayRequest(releases=releases, since=since, volumes=frozenset(volume or ()), shadow=shadow)
        plan = plan_replay(cluster, request, name)
        run, covers = Replay(cluster, plan), f"the pages up to {plan.planned:%Y-%m-%d %H:%M} UTC"
        if run.finished:
            announce(f"The replay {plan.name}, of {covers}, is finished already. For a new one, choose another --name.")
            return
        announce(f"Replay {plan.name}: {covers}, at most {plural(plan.size, 'record')}, to {plan.edits_topic}.")
        with stop_on_signal() as stop, showing_progress("Replaying", plan.size) as report:

            def follow(lag: dict[str, int]) -> None:
                running.metrics.set_lag(lag)
                report(plan.size - sum(lag.values()))

            with monitor_lag(cluster, plan.group, plan.spans, running.health, follow):
                for commit in run.run(running.corrector, stop, running.health):
                    running.count(commit)
        failed = f"; {plural(running.letters, 'record')} gave none" if running.letters else ""
        announce(f"This process published {plural(running.events, 'edit event')}{failed}.")
        if not run.finished:
            raise ZhudagError(f"The replay {plan.name} is not finished. Run the same command to resume it.")
        if volume and not running.events:
            announce("If no other process did, check --volume: it must equal a page's `volume` exactly.")
        announce("The replay is finished." + (f" See what changes: zhudag models diff {plan.name}" if shadow else ""))
