"""The model card: a release's manifest, for people."""

import json
from collections.abc import Iterable, Sequence

from zhudag.releases.manifest import Manifest

METRICS = {
    "ser_in": "wrong syllables in the input, %",
    "ser_cut": "syllable errors that confident edits remove, net, %",
    "cer_cut": "character errors that confident edits remove, net, %",
    "harmful": "confident changes that add an error, %",
    "ser_cut_suggested": "`ser_cut` with suggested edits too",
    "harmful_suggested": "`harmful` with suggested edits too",
    "false_alarms_per_10k": "confident changes in 10,000 syllables of proofread text",
    "ece": "expected calibration error",
}

_DESCRIBED = ("name", "role", "file", "sha256", "credit")

_LIMITS = """\
- The figures hold for text like the test sets. Another engine, script or genre may do worse:
  measure it with `zhudag evaluate`.
- Proofread pages have mistakes of their own, so some changes that count as harmful are right, and the reverse.
- The model reads Tibetan Unicode, a few syllables at a time. It does not restore lost lines or judge meaning.
- Rare names, Sanskrit and old spellings can look like errors. Have a reader check suggested edits.
- The weights include counts of the training text's syllable runs. Check the data's terms before you publish them."""


def model_card(manifest: Manifest) -> str:
    thresholds = [(name, *each.thresholds.model_dump().values()) for name, each in manifest.profiles.items()]
    sections = [
        "---\nlanguage: bo\ntags: [zhudag, tispell, spelling-correction, ocr]\n---",
        f"# zhudag {manifest.version}",
        "A TiSpell model that proposes corrections to Tibetan OCR and typed text.",
        "    zhudag correct INPUT --model THIS_FOLDER",
        *_learning(manifest),
        "## Figures",
        *_figures(manifest),
        "## Thresholds",
        "The calibrated confidence that each tier needs. Only confident edits are applied by default.",
        _table(("profile", "confident", "suggested", "flagged"), thresholds),
        *_witnesses(manifest),
        *_confidences(manifest),
        "## Data",
        _data(manifest),
        "## Limits",
        _LIMITS,
        "`release.json` holds the training configuration, the calibration and the checksums.",
    ]
    return "\n\n".join(sections) + "\n"


def _learning(manifest: Manifest) -> Iterable[str]:
    for run in manifest.training.get("learning", ()):
        yield f"## Adapted from {run['base']}"
        yield (
            f"`zhudag learn` adapted it to {run['pages']:,} pages, {run['reviewed_pages']:,} of them fully reviewed."
            " It is meant for that book, and may do worse than its base on others. The calibration is the base's."
            f" The commonest confusions: {_cell(', '.join(run['confusions'])) or 'none'}."
        )
        if held := run.get("held_out"):
            yield f"On {held['pages']:,} held-out reviewed pages, before a last short stage learnt from them too:"
            rows = [(f"`{name}`", value, held["learnt"][name]) for name, value in held["base"].items()]
            yield _table(("metric", "base", "adapted"), rows)


def _figures(manifest: Manifest) -> Iterable[str]:
    for name, each in manifest.profiles.items():
        yield f"### {name}"
        if figures := each.figures:
            yield f"On {figures.test_set}: {figures.pages:,} pages, {figures.syllables:,} syllables."
            rows = [(f"`{metric}`", value, METRICS.get(metric, "")) for metric, value in figures.metrics.items()]
            yield _table(("metric", "value", "meaning"), rows)
        else:
            yield "Not measured."


def _witnesses(manifest: Manifest) -> Iterable[str]:
    if part := manifest.witnesses:
        yield "With `--witnesses`, these hold wherever a witness has the text."
        rows = [(name, *profile.thresholds.model_dump().values()) for name, profile in part.profiles.items()]
        yield _table(("profile", "confident", "suggested", "flagged"), rows)


def _confidences(manifest: Manifest) -> Iterable[str]:
    for engine, trial in manifest.training.get("confidences", {}).items():
        yield f"## Confidences of {_cell(engine)}"
        yield (
            f"{'Used' if engine in manifest.confidences else 'Ignored'}. On {trial['pages']:,} held-out pages they add"
            f" {trial['gain'][0]:g} to {trial['gain'][1]:g} points of `ser_cut` (95% interval)."
        )
        rows = [(f"`{name}`", *(trial[way][name] for way in ("without", "flat", "swayed"))) for name in trial["flat"]]
        yield _table(("metric", "without", "with one shift everywhere", "with confidences"), rows)


def _data(manifest: Manifest) -> str:
    rows = []
    for source in manifest.training.get("data", ()):
        counts = (f"{name} {json.dumps(value)}" for name, value in source.items() if name not in _DESCRIBED)
        rows.append([*(source.get(name, "") for name in _DESCRIBED), ", ".join(counts)])
    return _table((*_DESCRIBED, "counts"), rows) if rows else "Not recorded."


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in (header, ["---"] * len(header), *rows))


def _cell(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split()).replace("|", "\\|")
