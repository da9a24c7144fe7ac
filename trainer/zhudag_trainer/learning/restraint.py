"""How much of the training a new release keeps, and how sure it must be of a confident edit."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from zhudag.corrector import Corrector
from zhudag.releases.manifest import Manifest, ProfileCalibration, Release
from zhudag_events import Edit, ProfileName, profile_of
from zhudag_trainer.learning.adaptation import Adaptation
from zhudag_trainer.learning.examples import Example, some_of
from zhudag_trainer.learning.report import Sources

# The strength is the share of the way from the base's weights to the trained ones.
_STRENGTH_PER_ERROR = 7  # times the share of wrong tokens: the fewer there are, the more a new false alarm costs
_GREATEST_STRENGTH = 0.8
_LEAST_WITH_LABELS = 0.1, 0.4  # on a nearly clean book that cannot be measured, and on any other
_LEAST_PER_ERROR = 15  # times the share of wrong tokens, between those two
_COMPARED = 50_000  # characters, on which the strength is chosen
_NOISY = 0.1  # the share of wrong tokens from which new false alarms are few beside the new repairs
_ERRORS_SEEN, _MOST_SEEN = 1000, 300_000  # wrong tokens on which a threshold is bounded; characters
_TOKEN = 4  # characters


def possible_strengths(error_rate: float, sources: Sources) -> list[float]:
    """Up to three. Labels always count for something, but most of the training is on synthetic errors even so."""
    low, high = _LEAST_WITH_LABELS
    least = high if sources.reviewed_pages else min(max(_LEAST_PER_ERROR * error_rate, low), high) * sources.has_labels
    most = min(max(_STRENGTH_PER_ERROR * error_rate, least), _GREATEST_STRENGTH)
    return sorted({round(each, 1) for each in (least, (least + most) / 2, most)})


def choose_strength(adaptation: Adaptation, base: Release, examples: Sequence[Example], sources: Sources) -> float:
    """Of the possible ones, the one that proposes most repairs.

    Synthetic errors make a model warier than real ones do. So if the base has trained on this engine, and there is no
    habit left to find, the repairs fall as the strength rises, and the base's weights are best left alone.
    """
    strengths = possible_strengths(adaptation.noise.confusions.rate, sources)
    if len(strengths) == 1:
        return strengths[0]
    compared = some_of(examples, _COMPARED, random.Random(0))
    return max(strengths, key=lambda each: len(_repairs(replace(base, model=adaptation.blended(each)), compared)))


def raised_thresholds(
    base: Release, learnt: Release, examples: Sequence[Example], error_rate: float
) -> dict[ProfileName, float]:
    """For each profile whose confident edits need more confidence than the base's, how much.

    Sampled text is more regular than real text, so an adapted model is surer of every repair, right or wrong. Unless
    the book is noisy, that would add to the share of confident edits that do harm.
    """
    if error_rate >= _NOISY:
        return {}
    characters = round(_TOKEN * _ERRORS_SEEN / max(error_rate, _TOKEN * _ERRORS_SEEN / _MOST_SEEN))
    raised, seen = dict[ProfileName, float](), some_of(examples, characters, random.Random(0))
    for profile, own in base.manifest.profiles.items():
        if pages := [each for each in seen if profile_of(each.pair.source) == profile]:
            threshold = bounded_threshold(_repairs(base, pages), _repairs(learnt, pages))
            if threshold > own.thresholds.confident:
                raised[profile] = threshold
    return raised


def bounded_threshold(old: Sequence[Edit], new: Sequence[Edit]) -> float:
    """The confidence at which as great a share of `new` is confident as of `old`, and no fewer; 0 if that is so."""
    allowed = math.ceil(sum(edit.tier == "confident" for edit in old) * max(len(new) / max(len(old), 1), 1))
    confidences = sorted((edit.confidence for edit in new if edit.tier == "confident"), reverse=True)
    return confidences[allowed] if len(confidences) > allowed else 0


def with_thresholds(manifest: Manifest, raised: Mapping[ProfileName, float]) -> Manifest:
    """Witnesses are judged on the model's probabilities, so the threshold where one speaks rises by as much."""
    rises = {name: threshold - manifest.profiles[name].thresholds.confident for name, threshold in raised.items()}
    if part := manifest.witnesses:
        part = part.model_copy(update={"profiles": _stricter(part.profiles, rises)})
    return manifest.model_copy(update={"profiles": _stricter(manifest.profiles, rises), "witnesses": part})


def _stricter(
    profiles: Mapping[ProfileName, ProfileCalibration], rises: Mapping[ProfileName, float]
) -> dict[ProfileName, ProfileCalibration]:
    stricter = dict(profiles)
    for name in rises.keys() & profiles.keys():
        old = profiles[name].thresholds
        new = old.model_copy(update={"confident": min(round(old.confident + rises[name], 4), 1)})
        stricter[name] = profiles[name].model_copy(update={"thresholds": new})
    return stricter


def _repairs(release: Release, examples: Sequence[Example]) -> list[Edit]:
    events = Corrector(release, device="cpu").correct_pages(each.pair.page(each.pair.noisy) for each in examples)
    return [edit for event in events for edit in event.edits if edit.replacement is not None and edit.stage != "rules"]
