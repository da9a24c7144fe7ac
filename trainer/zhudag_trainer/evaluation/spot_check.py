"""The sample as a spreadsheet, with an empty column for a reader's verdict."""

import csv
import re
from dataclasses import asdict, fields
from pathlib import Path

from zhudag.cli.terminal import printable
from zhudag_trainer.evaluation.examples import Example
from zhudag_trainer.evaluation.results import Results

_NOT_TAKEN_AS_TEXT = re.compile(r"\s*[-=+@0-9＝＋－＠']")  # a formula, a number or a date


def write_spot_check(results: Results, path: Path) -> None:
    with path.open("x", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM to read UTF-8
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(["profile", *(field.name for field in fields(Example)), "your_verdict"])
        for profile, each in results.profiles.items():
            table.writerows([profile, *map(_cell, asdict(example).values()), ""] for example in each.examples)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if _NOT_TAKEN_AS_TEXT.match(text) else text
