import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag_trainer.evaluation.edit_scoring import ScoredEdits
from zhudag_trainer.evaluation.error_types import AlignedText
from zhudag_trainer.evaluation.normalise import NormalisedText, syllables
from zhudag_trainer.evaluation.results import evaluate

CLEAN = "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག"


@pytest.mark.parametrize(
    ("noisy", "errors"),
    [
        ("སངས༵༌རྒྱས་་ཆོས་ 12 དང་\nཚོགས་ཀྱི་མཆོག།", []),
        ("སངས་རྒྱས་ཆོས་དད་ཚོགས་ཀྱི་མཆོག", [("spelling", 3)]),
        ("སངསརྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག", [("tsheg", 0), ("tsheg", 1)]),
        ("སང་སརྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག", [("tsheg", 0), ("tsheg", 1)]),
        ("སངས་རྒྱས་ཆོ་ས་དང་ཚོགས་ཀྱི་མཆོག", [("tsheg", 2)]),
        ("སངས་རྒྱས་ཆོསདདཚོགས་ཀྱི་མཆོག", [("tsheg", 2), ("spelling", 3), ("tsheg", 4)]),
        ("སངས་རྒྱས་ཆོས་ཚོགས་ཀྱི་མཆོག", [("missing", 3)]),
        ("སངས་རྒྱས་ཆོས་ལ་དང་ཚོགས་ཀྱི་མཆོག", [("extra", 3)]),
        ("སངས་རྒྱས་དང་ཆོས་ཚོགས་ཀྱི་མཆོག", [("swap", 2), ("swap", 3)]),
        ("སངས་རྒྱས་ཆོས་དང་ཚོགས་མཆོག་ཀྱི", [("swap", 5), ("swap", 6)]),
    ],
)
def test_each_error_has_its_kind_and_place(noisy, errors):
    assert [error[:2] for error in AlignedText(NormalisedText(noisy), NormalisedText(CLEAN)).errors] == errors


@pytest.mark.parametrize(
    ("noisy", "scores"),
    [
        ("སངས་རྒྱས་ཆོས་[དད>དང]་ཚོགས་ཀྱི་མཆོག", "right"),
        ("སངས་རྒྱས་ཆོས་ད[ད>ང]་ཚོགས་ཀྱི་མཆོག", "right"),
        ("སངས་རྒྱས་ཆོས་[དད>ད]་ཚོགས་ཀྱི་མཆོག", "found"),
        ("སངས་རྒྱས་ཆོས་[དད>?]་[ཚོགས>?]་ཀྱི་མཆོག", "found alarm"),
        ("སངས་རྒྱས་[ཆོས>ཆས]་དད་ཚོགས་ཀྱི་མཆོག", "alarm"),
        # A run of merged syllables: each edit answers for its own part.
        ("སངས་རྒྱས་ཆོས[>་][དད>དང][>་]ཚོགས་ཀྱི་མཆོག", "right right right"),
        ("སངས་རྒྱས་ཆོས[>་][དད>དག][>་]ཚོགས་ཀྱི་མཆོག", "right found right"),
        ("སངས་རྒྱས་ཆོས[དད>དང]ཚོགས་ཀྱི་མཆོག", "right"),
        ("སང[>་]སརྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག", "found"),
        ("སངས་རྒྱས་[ཆོ་ས>ཆོས]་དང་ཚོགས་ཀྱི་མཆོག", "right"),
        ("སངས་རྒྱས་ཆོ[་>]ས་དང[་>]ཚོགས་ཀྱི་མཆོག", "right alarm"),
        ("སངས་རྒྱས་[ཆོསདདཚོགས>ཆོས་དངཚོགས]་ཀྱི་མཆོག", "found"),
        ("སངས་རྒྱས་ཆོས་[>དང་]ཚོགས་ཀྱི་མཆོག", "right"),
        ("སངས་རྒྱས་[ཆོས>ཆོས་དང]་ཚོགས་ཀྱི་མཆོག", "right"),
        ("སངས་རྒྱས་ཆོས་[>ལ་]ཚོགས་ཀྱི་མཆོག", "found"),
        ("སངས་རྒྱས་[དང་ཆོས>ཆོས་དང]་ཚོགས་ཀྱི་མཆོག", "right"),
        ("སངས་རྒྱས་ཆོས་[ལ་>]ནི་དང་ཚོགས་ཀྱི་མཆོག", "right"),
        ("སངས་རྒྱས་ཆོས་[དད་>]ཚོགས་ཀྱི་མཆོག", "found"),
        ("སངས་རྒྱས་ཆོ[ོ>]ས་དང་ཚོགས་ཀྱི་མཆོག", "right"),
        # Either of two equal syllables may be the one to go, and neither may be the one to add.
        ("སངས་རྒྱས་ཆོས་[དང་>]དང་ཚོགས་ཀྱི་མཆོག", "right"),
        ("སངས་རྒྱས་ཆོས་དང་[དང་>]ཚོགས་ཀྱི་མཆོག", "right"),
        ("སངས་རྒྱས་ཆོས་[>དང་]དང་ཚོགས་ཀྱི་མཆོག", "alarm"),
        ("སངས་རྒྱས་ཆོས་[ལ>དང]་དང་ཚོགས་ཀྱི་མཆོག", "found"),
        ("སངས་[་>]རྒྱས་[ >]ཆོས་དང་ཚོགས་ཀྱི་མཆོག[།>?]", ""),
    ],
)
def test_an_edit_is_judged_by_what_it_writes(case, noisy, scores):
    page = case(noisy, CLEAN)
    judged = ScoredEdits(page.pair.noisy, CLEAN, page.event).scores
    assert ["right" if each.right else "found" if each.errors else "alarm" for each in judged] == scores.split()


texts = st.lists(st.sampled_from([*"ཀངསིཿ༵ༀ\u0f43\u0f73་་༌། a\u0301", "ཀ་", "ས་"]), max_size=14).map("".join)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(texts, texts)
def test_any_two_texts_match_letter_for_letter(noisy, clean):
    reading = NormalisedText(noisy)
    match = AlignedText(reading, NormalisedText(clean))
    assert len(match.owner) == reading.first[-1] == reading.letter_at[-1]
    assert bool(match.errors) == (syllables(noisy) != syllables(clean))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(texts, texts, texts, texts)
def test_writing_the_proofread_text_fixes_every_error(case, before, old, new, after):
    results = evaluate([case(f"{before}[{old}>{new}]{after}", before + new + after)])
    counts = results.profiles["ocr"].whole.systems["confident"].counts
    assert counts.get("errors_fixed") == counts.get("errors")
    assert (counts["syllable_errors"], counts.get("errors_new", 0)) == (0, 0)
