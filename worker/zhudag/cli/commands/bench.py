"""`zhudag bench`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from zhudag.cli.commands.worker import Device
from zhudag.cli.context import AsJson, Config
from zhudag.cli.options import ModelOption, WitnessesOption
from zhudag.errors import ZhudagError
from zhudag.messages import printable

_CHARACTERS_A_PROCESS = {"cpu": 300_000, "cuda": 4_000_000}


def bench(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="INPUT", help="Files or folders, each timed apart. By default, the demo's prayers."),
    ] = None,
    model: ModelOption = None,
    device: Device = None,
    witnesses: WitnessesOption = None,
    kafka: Annotated[bool, typer.Option("--kafka", help="Also time the worker, on topics of its own.")] = False,
    price: Annotated[float | None, typer.Option(min=0, help="Of an hour of this machine, to cost a full pass.")] = None,
    characters: Annotated[int | None, typer.Option(min=1, max=10**9, help="To time, of each input.")] = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Time zhudag beside the published TiSpell, on this machine. It takes a few minutes."""
    from zhudag.bench.workloads import Workload, built_in, resized
    from zhudag.cli.logs import start_logging
    from zhudag.cli.terminal import results_console, say, tracking
    from zhudag.offline.inputs import InputSet, check_faults
    from zhudag.releases.catalogue import find_release, models_folder
    from zhudag.settings import load_settings

    settings = load_settings(config, model=model, device=device)
    folder = find_release(settings.model, models_folder(settings))
    settings = load_settings(config, model=folder, device=device, witnesses=witnesses)
    settings = settings.model_copy(update={"protected": None})

    from zhudag.bench import run
    from zhudag.corrector.loading import load_releases
    from zhudag.releases.manifest import load_release
    from zhudag.stream.cluster import Cluster

    corrector = load_releases(settings)
    if kafka:
        start_logging(as_json=False)
        Cluster(settings)  # so that a missing broker is reported now
    characters = characters or _CHARACTERS_A_PROCESS[corrector.device.type] * corrector.processes
    workloads = [] if inputs else built_in(characters)
    for path in inputs or []:
        reading = InputSet([path], None, keyed=False)
        pages = (entry.page for entry in reading.read() if entry.page.text)
        if not (first := next(pages, None)):
            raise ZhudagError(f"{path} has no text to time.")
        workloads.append(Workload.of(printable(path.name), chain([first], pages), characters))
        check_faults(reading.faults)
    workloads += resized(workloads[0])
    with tracking("Timing") as progress:
        results = run.run(corrector, load_release(folder), settings, workloads, kafka=kafka, report=progress)
    if as_json:
        print(results.model_dump_json(indent=2))
        return
    console = results_console()
    if not console.is_terminal:
        console.width = 1000  # a file has no edge to fold at
    console.print(run.table(results, price), soft_wrap=False)
    console.print(run.summary(results))
    if not inputs:
        say("These pages repeat a few prayers, which flatters the figures. For true ones, name files of your own.")
