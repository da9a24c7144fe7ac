"""`zhudag worker`, and the options that `replay` shares with it."""

from typing import Annotated

import typer

from zhudag.cli.context import Brokers, Config, LogFormat, Prefix, UntilIdle, service, stop_on_signal
from zhudag.cli.options import ModelOption, ProtectedOption, RewriterOption, RewriterUnsureOption, RewriterVolumesOption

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
    from zhudag.cli.terminal import plural
    from zhudag.stream.client.offsets import backlog
    from zhudag.stream.monitoring.log import log
    from zhudag.stream.monitoring.metrics import monitor_lag
    from zhudag.stream.service import start_service
    from zhudag.stream.worker import run_worker

    with service(**flags) as cluster, start_service(cluster) as running:
        group = cluster.settings.worker_group
        total = backlog(cluster, cluster.topics.pages, group) if until_idle else None
        with (
            stop_on_signal() as stop,
            showing_progress("Correcting", total) as report,
            monitor_lag(cluster, group, None, running.health, running.metrics.set_lag),
        ):
            log.info("Worker ready", brokers=cluster.settings.brokers, group=group, releases=running.releases)
            commits = run_worker(
                cluster, running.corrector, group, until_idle=until_idle, stop=stop, health=running.health
            )
            for commit in commits:
                running.count(commit)
                report(running.events + running.letters)
        announce(f"Published {plural(running.events, 'edit event')} and {plural(running.letters, 'dead letter')}.")
