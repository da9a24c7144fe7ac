"""Releases and comparisons as plain tables for the terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from zhudag.errors import ZhudagError
from zhudag.releases.catalogue import Catalogue
from zhudag.releases.manifest import Manifest, ProfileCalibration, check_release
from zhudag_events import ProfileName
from zhudag_trainer.releases.comparison import Comparison

_HEADLINE = ("ser_cut", "harmful")


def list_releases(catalogue: Catalogue) -> list[str]:
    current = catalogue.history()[-1]
    figures = [f"{profile} {metric}" for profile in get_args(ProfileName) for metric in _HEADLINE]
    rows, faults = [["", "release", *figures]], []
    for folder in dict.fromkeys([*catalogue.releases(), *current.values()]):
        serves = [profile for profile in current if current[profile] == folder]
        mark = "*" if len(serves) == len(current) else "".join(f"* {profile}" for profile in serves)
        try:
            manifest = check_release(folder)
            rows.append([mark, _name(folder, manifest), *_headline(manifest)])
        except ZhudagError as error:
            rows.append([mark, f"{folder.name} (unusable)", *("-" for _ in figures)])
            faults.append(str(error))
    return [*_columns(rows), "", f"* is current. The models folder is {catalogue.folder}.", *faults]


def list_comparisons(comparisons: Iterable[Comparison], candidate: str) -> list[str]:
    rows = [
        [c.profile, c.metric, f"{c.current:g}", f"{c.candidate:g}", "worse" if c.is_worse else "", c.test_set]
        for c in comparisons
    ]
    return _columns([["profile", "metric", "current", candidate, "", "test set"], *rows])


def _name(folder: Path, manifest: Manifest) -> str:
    return folder.name if folder.name == manifest.version else f"{folder.name} ({manifest.version})"


def _headline(manifest: Manifest) -> Iterable[str]:
    for profile in get_args(ProfileName):
        figures = manifest.profiles.get(profile, ProfileCalibration()).figures
        metrics = figures.metrics if figures else {}
        yield from (f"{metrics[metric]:.1f}%" if metric in metrics else "-" for metric in _HEADLINE)


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
