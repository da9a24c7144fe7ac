import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhudag_events import LINE_BREAKS, Edit, EditEvent, Profile, TextMismatchError, apply, revert, text_sha256

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
letters = st.sampled_from("ཀཁ་།ིུ 𝔞") | st.characters(codec="utf-8", exclude_characters=LINE_BREAKS)
words = st.text(letters, max_size=4)
texts = st.text(letters | st.sampled_from(LINE_BREAKS), max_size=6)
tiers = st.sampled_from(["none", "confident", "suggested"])
# Each piece is untouched text followed by an edit, so the expected result needs no offsets.
pieces = st.lists(st.tuples(texts, words, words, st.sampled_from(["confident", "suggested", "flagged"])), max_size=6)


def build(pieces, tail=""):
    text, edits = "", []
    for kept, old, new, tier in pieces:
        text += kept
        span = {"start": len(text), "end": len(text) + len(old), "original": old}
        replacement = None if tier == "flagged" else new
        edits.append(Edit(**span, replacement=replacement, kind="spelling", stage="model", confidence=0.5, tier=tier))
        text += old
    text += tail
    identity = {"id": "p", "revision": 0, "text_sha256": text_sha256(text), "event_id": "e", "model": "m"}
    return text, EditEvent(**identity, profile=Profile(name="ocr"), status="edited", edits=edits)


@seeded
@given(pieces, texts, tiers)
def test_apply_makes_the_chosen_edits_and_revert_undoes_them(pieces, tail, tier):
    text, event = build(pieces, tail)
    chosen = {"none": [], "confident": ["confident"], "suggested": ["confident", "suggested"]}[tier]
    corrected = apply(text, event, tier)
    assert corrected == "".join(kept + (new if level in chosen else old) for kept, old, new, level in pieces) + tail
    assert revert(corrected, event, tier) == text


@seeded
@given(pieces, tiers, st.integers(0, 60), letters)
def test_any_other_text_is_refused(pieces, tier, place, letter):
    text, event = build(pieces)
    corrected = apply(text, event, tier)
    with pytest.raises(TextMismatchError, match="another text"):
        apply(text[:place] + letter + text[place:], event, tier)
    with pytest.raises(TextMismatchError):
        revert(corrected[:place] + letter + corrected[place:], event, tier)


def test_only_confident_edits_are_applied_by_default():
    text, event = build([("", "བྱད", "བྱང", "confident"), ("་", "ཆུཔ", "ཆུབ", "suggested")])
    assert apply(text, event) == "བྱང་ཆུཔ"
    with pytest.raises(TextMismatchError, match="tier that was applied"):
        revert(apply(text, event, "suggested"), event)


def test_an_edit_whose_original_is_not_in_the_text_is_refused_despite_the_hash():
    _, event = build([("", "ཀ", "ག", "confident")])
    with pytest.raises(TextMismatchError):
        apply("ཁ", event.model_copy(update={"text_sha256": text_sha256("ཁ")}))


def test_an_unknown_tier_is_refused():
    with pytest.raises(ValueError, match="none, confident, suggested"):
        apply(*build([]), "flagged")


def test_furniture_is_applied_without_the_other_suggestions():
    text, event = build([("", "༡༢", "", "suggested"), ("\n", "ཀ", "ག", "suggested"), ("་", "ད", "ང", "confident")])
    event = event.model_copy(
        update={"edits": (event.edits[0].model_copy(update={"kind": "furniture"}), *event.edits[1:])}
    )
    assert apply(text, event, furniture=True) == "\nཀ་ང"
    assert apply(text, event, "none", furniture=True) == "\nཀ་ད"
    assert revert("\nཀ་ང", event, furniture=True) == text
