"""The few figures that a release stores for a profile, and that every edit event carries."""

from collections import Counter
from collections.abc import Sequence

from zhudag_events import EditEvent, Figures, apply
from zhudag_trainer.evaluation.distances import Yardstick
from zhudag_trainer.evaluation.judging import Judgement
from zhudag_trainer.evaluation.measures import on_clean_side, rates
from zhudag_trainer.evaluation.reliability import bin_counts, reliability
from zhudag_trainer.pairs import Pair


def figures(
    test_set: str, pairs: Sequence[Pair], events: Sequence[EditEvent], clean_events: Sequence[EditEvent]
) -> Figures:
    """`events` are for the pairs' noisy sides, and `clean_events` for their proofread sides.

    The metrics are percentages, but for `false_alarms_per_10k` and `ece` (0 to 1). A share of nothing is 0.
    """
    nothing, confident, suggested, clean, bins = (Counter[str]() for _ in range(5))
    for pair, event, clean_event in zip(pairs, events, clean_events, strict=True):
        yardstick = Yardstick(pair.noisy, pair.clean)
        nothing.update(yardstick.measure(pair.noisy))
        confident.update(yardstick.measure(apply(pair.noisy, event)))
        suggested.update(yardstick.measure(apply(pair.noisy, event, "suggested")))
        clean.update(Yardstick(pair.clean, pair.clean).measure(apply(pair.clean, clean_event)))
        bins.update(bin_counts(Judgement(pair.noisy, pair.clean, event).verdicts))
    confident.update(on_clean_side(clean))
    default, wider = rates(confident), rates(suggested)
    metrics = {
        "ser_in": rates(nothing)["ser"],
        **{name: default[name] for name in ("ser_cut", "cer_cut", "harmful", "false_alarms_per_10k")},
        **{f"{name}_suggested": wider[name] for name in ("ser_cut", "harmful")},
        "ece": reliability(bins).ece,
    }
    known = {name: value or 0.0 for name, value in metrics.items()}
    return Figures(test_set=test_set, pages=len(pairs), syllables=nothing["syllables"], metrics=known)
