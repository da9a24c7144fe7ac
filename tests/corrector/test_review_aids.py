"""Particles, flags and alternatives: what the corrector leaves for an editor to decide."""

import random
import re

import pytest

from zhudag import samples
from zhudag.editing.alternatives import alternatives
from zhudag.rules.checking import check
from zhudag.rules.particles import wrong_particles
from zhudag.text.view import segment
from zhudag_events import apply

PRAYERS = "".join(path.read_text("utf-8") for path in sorted(samples.CLEAN.iterdir()))


def right_forms(text):
    return [form for _, form, _ in wrong_particles(check(segment([text]), [text]))]


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("ཆོས་གྱི་སྐུ", "ཀྱི"),
        ("ལམ་\nཀྱི་རིམ", "གྱི"),
        ("བདག་ཀྱིས་བྱས", "གིས"),
        ("མཐོང་ཀྱང་མེད", "ཡང"),
        ("བཏབ་ཡང་མི་སྐྱེ", "ཀྱང"),
        ("རྟག་དུ་བདེ", "ཏུ"),
        ("ཕྱོགས་ཏུ་སོང", "སུ"),
        ("སོང་ཏེ།", "སྟེ"),
        ("བྱས་ཅིང་།", "ཤིང"),
        ("དར་ལ་རྒྱས་ཞིང་།", "ཤིང"),
        ("ལས་གྱི་འབྲས་བུ", "ཀྱི"),
        ("ཆོས་ཡི་སྒོ", "ཀྱི"),
        ("རིམ་ཡིས་བྱུང", "གྱིས"),
        ("སེམས་ཅེས་བྱ", "ཞེས"),
        ("ཡིན་སོ། །", "ནོ"),
        ("གསུངས་དོ། །", "སོ"),
    ],
)
def test_the_letter_before_decides(text, form):
    assert right_forms(text) == [form]


@pytest.mark.parametrize(
    "text",
    [
        "ཀུན་ཏུ་གྱུར་ཀྱང་སྟོན་ཅིང་རྐྱེན་ཀྱིས་བྱུང",  # a da-drag
        "ལས་འདི་ཞིག་གྱིས་ཤིག ཁྲུས་གྱིས། ཆོས་དུ་མ་དང་སྨན་གི་ཝང",  # words
        "ཆོས་ཡང་དག་སངས་རྒྱས་ཞིང་དུ་ཚིག་དེ་ནས་ཡང་མི་འགྲོ",
        "རྗེས་ཡི་རང་ཆོས་ཡི་གེར་སྩལ་ཅེས་དེ་ལས་དུ་འགྲོ",
        "འཆི་བའི་བར་དོ། དྲི་དང་རོ། ཞལ་ངོ་། ལེགས་པར་གོ། ལུས་སོ་སོར་ཆོས་ངོ་མ་གྱུར་ཏོ། །",
        "རྣམ་དག་སངས་རྒྱས་ཞིང་། །མཁའ་སྤྱོད་ཞིང་། །དམག་དུ་རུ་ཀ",
        "རླུང་རོ",  # the next page may go on
        "ཆོས། གྱི་ཞེས་ཨོཾ་ཀྱི་ས་ཀྱི་ཆོས ༡ གྱི",  # no host, or no final letter
    ],
)
def test_exceptions(text):
    assert right_forms(text) == []


def test_a_wrong_particle_is_suggested_in_typed_text_and_flagged_in_ocr(corrector):
    text = "ཁོང་ཚོ་ཁྲོམ་གཞུང་ཀྱི་ཟ་ཁང་ཞིག་ནས་ཡོང་བ་རེད།"
    assert "གཞུང་གི" in apply(text, corrector.correct(text, "typed"), "suggested")
    (edit,) = (edit for edit in corrector.correct(text).edits if edit.original == "ཀྱི")
    assert "གི" in [edit.replacement, *(other.replacement for other in edit.alternatives)]


def test_alternatives_fit_the_span_and_share_what_is_left():
    readings = [(0.6, (2, 5, "ཆོས")), (0.1, (3, 3, "་")), (0.25, (2, 5, "ཆོག")), (0.2, (2, 6, "")), (0.02, (2, 5, "ཆ"))]
    found = alternatives("ཀ་ཆདས་ཀ", (2, 5, "ཆོས"), 0.3, readings)
    assert [(other.replacement, other.confidence) for other in found] == [("ཆོག", 0.25), ("ཆ་དས", 0.05)]


@pytest.fixture(scope="module")
def noisy(corrector):
    rng = random.Random(0)
    text = "".join(letter for letter in PRAYERS if letter == "\n" or rng.random() > 0.3)
    return text, corrector.correct(text).edits


def test_fixes_and_flags_list_the_other_readings(noisy):
    offering = [edit for edit in noisy[1] if edit.alternatives]
    assert {edit.tier for edit in offering} >= {"suggested", "flagged"}
    for edit in offering:
        confidences = [other.confidence for other in edit.alternatives]
        assert confidences == sorted(confidences, reverse=True)
        assert sum(confidences) < (edit.confidence if edit.replacement is None else 1 - edit.confidence) + 0.02
        assert not {edit.original, edit.replacement} & {other.replacement for other in edit.alternatives}


def test_a_written_syllable_gets_one_flag_at_most(noisy):
    text, edits = noisy
    flags = [edit for edit in edits if edit.tier == "flagged" and edit.kind in ("illegal", "doubtful", "missing")]
    assert len(flags) >= 3
    assert min(flag.confidence for flag in flags) >= 0.1
    for syllable in re.finditer("[ཀ-ྼ]+", text):
        assert sum(syllable.start() <= flag.start < syllable.end() for flag in flags) <= 1


def test_a_name_that_the_text_repeats_is_not_flagged(corrector):
    def flagged(times):
        text = "".join(f"{line} སློབ་དཔོན་ཞྭཆཀ་ལ་འདུད། །" for line in PRAYERS.splitlines()[:times]) + PRAYERS
        return [edit.original for edit in corrector.correct(text, "typed").edits if edit.tier == "flagged"]

    assert any(original in "ཞྭཆཀ" for original in flagged(1))
    assert not any(original in "ཞྭཆཀ" for original in flagged(3))
