"""What an evaluation writes: an HTML report, the results as JSON, a sample to check, and a table for the terminal."""

import csv
import os
from collections.abc import Iterator
from dataclasses import asdict, fields
from itertools import chain, count
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from zhudag.errors import ZhudagError
from zhudag.files import to_cell
from zhudag.messages import plural, printable
from zhudag_trainer.evaluation.results import UNNAMED, EvaluationResults, Slice
from zhudag_trainer.evaluation.samples import OUTCOMES, SampledFinding

REPORT, RESULTS, SPOT_CHECK = FILES = "report.html", "results.json", "spot-check.csv"


def choose_folder(named: Path | None) -> Path:
    """A folder that can take the files. Nothing is overwritten: a reader may have filled in the spot-check sample."""
    usual = chain([Path("evaluation")], (Path(f"evaluation-{number}") for number in count(2)))
    folder = named or next(path for path in usual if not os.path.lexists(path))
    if taken := [name for name in FILES if os.path.lexists(folder / name)]:
        raise ZhudagError(f"{folder} already has {taken[0]}, which is never overwritten. Name another folder with -o.")
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise ZhudagError(f"Cannot write in {folder}: {nearest} is not a folder of yours. Name another with -o.")
    return folder


def write_results(results: EvaluationResults, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {RESULTS: results.model_dump_json(indent=1) + "\n", REPORT: report(results)}.items():
        with (folder / name).open("x", encoding="utf-8") as file:
            file.write(text)
    write_spot_check(results, folder / SPOT_CHECK)


def report(results: EvaluationResults) -> str:
    """One HTML file that loads nothing and runs nothing."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "one_line": lambda text: printable(" ".join(text.splitlines()))}
    return templates.get_template("report.html").render(results=results, outcomes=OUTCOMES, unnamed=UNNAMED)


def write_spot_check(results: EvaluationResults, path: Path) -> None:
    """The sample as a spreadsheet, with an empty column for a reader's verdict."""
    with path.open("x", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM to read UTF-8
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(["profile", *(field.name for field in fields(SampledFinding)), "your_verdict"])
        for profile, each in results.profiles.items():
            table.writerows([profile, *map(_cell, asdict(example).values()), ""] for example in each.examples)


def _cell(value: object) -> object:
    return to_cell(printable(value)) if isinstance(value, str) else value


_COLUMNS = {
    "CER": "cer",
    "SER": "ser",
    "ser_cut": "ser_cut",
    "harmful": "harmful",
    "precision": "correction_precision",
    "recall": "correction_recall",
    "worse": "pages_worse",
    "alarms": "false_alarms_per_10k",
}
_KEY = "In percent, but alarms: changes in 10,000 proofread syllables. worse: pages made worse."


def summary(results: EvaluationResults) -> str:
    lines: list[str] = []
    for profile, each in results.profiles.items():
        for name, test_set in each.slices["test_set"].items():
            lines += _table(f"{profile}, {printable(name)}", test_set)
    return "\n".join([*lines, _KEY])


def number(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:,.{digits}f}"


def _table(title: str, each: Slice) -> Iterator[str]:
    sizes = ", ".join([plural(each.pages, "page"), plural(each.errors, "error")])
    yield f"{title}: {sizes}, calibration error {number(each.calibration.ece, 3)}"
    rows = [["", *_COLUMNS, "ser_cut, 95%"]]
    for system, row in each.systems.items():
        if system != "flagged":  # it corrects as `suggested` does
            interval = " to ".join(number(end, 1) for end in row.intervals.get("ser_cut", ()))
            rows.append([system, *(number(row.rates[rate]) for rate in _COLUMNS.values()), interval or "–"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
    yield ""
