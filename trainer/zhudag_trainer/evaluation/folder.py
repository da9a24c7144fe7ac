"""Where an evaluation is written. Nothing is overwritten: a reader may have filled in the spot-check sample."""

import os
from itertools import chain, count
from pathlib import Path

from zhudag.errors import ZhudagError
from zhudag_trainer.evaluation.report import report
from zhudag_trainer.evaluation.results import Results
from zhudag_trainer.evaluation.spot_check import write_spot_check

REPORT, RESULTS, SPOT_CHECK = FILES = "report.html", "results.json", "spot-check.csv"


def choose_folder(named: Path | None) -> Path:
    """A folder that can take the files, checked before the slow work. It need not exist yet."""
    usual = chain([Path("evaluation")], (Path(f"evaluation-{number}") for number in count(2)))
    folder = named or next(path for path in usual if not os.path.lexists(path))
    if taken := [name for name in FILES if os.path.lexists(folder / name)]:
        raise ZhudagError(f"{folder} already has {taken[0]}, which is never overwritten. Name another folder with -o.")
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise ZhudagError(f"Cannot write in {folder}: {nearest} is not a folder of yours. Name another with -o.")
    return folder


def write_results(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {RESULTS: results.model_dump_json(indent=1) + "\n", REPORT: report(results)}.items():
        with (folder / name).open("x", encoding="utf-8") as file:
            file.write(text)
    write_spot_check(results, folder / SPOT_CHECK)
