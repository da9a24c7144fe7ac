"""The short table for the terminal."""

from collections.abc import Iterator

from zhudag.cli.terminal import plural, printable
from zhudag_trainer.evaluation.results import Results, Slice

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


def summary(results: Results) -> str:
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
