"""`zhudag worker` and `zhudag replay`: correct the pages on Kafka."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from zhudag.cli.context import Brokers, Config, LogFormat, Prefix, UntilIdle, service, stop_on_signal
from zhudag.cli.options import (
    ModelOption,
    ProtectedOption,
    RewriterOption,
    RewriterUnsureOption,
    RewriterVolumesOption,
    WitnessesOption,
)
from zhudag.errors import ZhudagError
from zhudag.messages import plural

OcrModel = Annotated[str | None, typer.Option(metavar="M", help="A release for OCR pages only.")]
TypedModel = Annotated[str | None, typer.Option(metavar="M", help="A release for PDF, EPUB and typed pages only.")]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, cuda:1...; CUDA when present if unset.")]
Group = Annotated[str | None, typer.Option(help="The workers' consumer group, whose members share the pages.")]
MaxDeadLetters = Annotated[
    int | None, typer.Option(help="Stop if more of the last 1,000 records are dead letters; 200 if unset.")
]
Listen = Annotated[
    str | None,
    typer.Option(metavar="[HOST:]PORT", help="Serve /metrics, /livez and /readyz; on loopback if no host is named."),
]


def worker(
    until_idle: UntilIdle = False,
    model: ModelOption = None,
    ocr_model: OcrModel = None,
    typed_model: TypedModel = None,
    protected: ProtectedOption = None,
    witnesses: WitnessesOption = None,
    rewriter: RewriterOption = None,
    rewriter_volumes: RewriterVolumesOption = None,
    rewriter_unsure: RewriterUnsureOption = None,
    device: Device = None,
    group: Group = None,
    max_dead_letters: MaxDeadLetters = None,
    listen: Listen = None,
    log_format: LogFormat = None,
    brokers: Brokers = None,
    topic_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Correct the pages on Kafka, and publish an edit event for each. Ctrl-C or SIGTERM finishes the batch first."""
    flags = {name: value for name, value in locals().items() if name != "until_idle"}  # each is the setting of its name

    from zhudag.cli.logs import announce, showing_progress
    from zhudag.stream.service import WorkerService

    with service(**flags) as cluster:
        running = WorkerService(cluster)
        total = running.backlog() if until_idle else None
        with stop_on_signal() as stop, showing_progress("Correcting", total) as report:
            running.work(until_idle=until_idle, stop=stop, report=report)
        announce(f"Published {plural(running.events, 'edit event')} and {plural(running.dead_letters, 'dead letter')}.")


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
    witnesses: WitnessesOption = None,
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
    from zhudag.stream.replay.plan import check_name
    from zhudag.stream.service import WorkerService

    if name is not None:
        check_name(name)
    with service(**flags) as cluster:
        running = WorkerService(cluster)
        plan = running.plan_replay(since=since, volumes=volume or (), shadow=shadow, name=name)
        covers = f"the pages up to {plan.planned:%Y-%m-%d %H:%M} UTC"
        if plan.state == "finished":
            announce(f"The replay {plan.name}, of {covers}, is finished already. For a new one, choose another --name.")
            return
        announce(f"Replay {plan.name}: {covers}, at most {plural(plan.size, 'record')}, to {plan.edits_topic}.")
        with stop_on_signal() as stop, showing_progress("Replaying", plan.size) as report:
            finished = running.replay(plan, stop=stop, report=report)
        failed = f"; {plural(running.dead_letters, 'record')} gave none" if running.dead_letters else ""
        announce(f"This process published {plural(running.events, 'edit event')}{failed}.")
        if not finished:
            raise ZhudagError(f"The replay {plan.name} is not finished. Run the same command to resume it.")
        if volume and not running.events:
            announce("If no other process did, check --volume: it must equal a page's `volume` exactly.")
        announce("The replay is finished." + (f" See what changes: zhudag models diff {plan.name}" if shadow else ""))
