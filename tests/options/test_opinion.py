"""What becomes of a rewriter's replies, whatever model gave them."""

import random
from types import SimpleNamespace

import pytest

from zhudag.rewriter.opinion import RewriterStats, SecondOpinion
from zhudag.rewriter.passages import LONGEST, passages
from zhudag.rewriter.protocol import Unanswered
from zhudag.rules.terms import Terms
from zhudag_events import EditEvent, Page, Profile, apply, revert, text_sha256

LINE = "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །བྱང་ཆུབ་བར་དུ་བདག་ནི་སྐྱབས་སུ་མཆི། །"


def no_edits(pages):
    for page in pages:
        fields = {"id": page.id, "revision": 0, "text_sha256": text_sha256(page.text), "event_id": "first"}
        yield EditEvent(**fields, model="none", profile=Profile(name="ocr"), status="clean")


def ask(text, answer, first=no_edits, terms=(), volume=None, **limits):
    stats = RewriterStats()
    rewriter = SimpleNamespace(name="m", identity="m", rewrite=lambda texts, deadline: list(map(answer, texts)))
    opinion = SecondOpinion(SimpleNamespace(correct_pages=first), rewriter, Terms(terms), stats.add, **limits)
    (event,) = opinion.correct_pages([Page(id="p", source="ocr", text=text, volume=volume)])
    return event, stats


@pytest.mark.parametrize(
    ("right", "wrong", "kind"),
    [
        ("ཚོགས", "ཚིགས", "spelling"),
        ("ཆོས་དང", "ཆོསདང", "tsheg"),
        ("བདག", "བ་དག", "tsheg"),
        ("ཆོས་དང", "ཆིསདང", "spelling"),
        ("ཀྱི་", "", "missing"),
        ("བར་དུ", "བར་བར་དུ", "extra"),
        ("བྱང་ཆུབ", "ཆུབ་བྱང", "swap"),
    ],
)
def test_a_reply_becomes_a_suggestion_that_names_its_model(right, wrong, kind):
    clean = LINE.replace("རྒྱས་", "རྒྱས་\r\n").replace("སྐྱབས", "སྐྱ༷བས")
    noisy = clean.replace(right, wrong)
    event, _ = ask(noisy, lambda _: f"Corrected text:\n{LINE.replace('།', '')}")
    assert [(edit.kind, edit.tier, edit.stage) for edit in event.edits] == [(kind, "suggested", "rewriter:m")]
    assert (apply(noisy, event), apply(noisy, event, "suggested"), event.status) == (noisy, clean, "edited")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "drops"),
        ("I cannot read this.", "drops"),
        (LINE.removesuffix("་མཆི། །"), "drops"),
        (LINE.replace("ཚོགས་ཀྱི་མཆོག་རྣམས་", ""), "drops"),
        (LINE * 2, "repeats"),
        (LINE + "ཨེ་མ།", "invents"),
        ("བདག་གིས་སྦྱིན་སོགས་བགྱིས་པའི་བསོད་ནམས་ཀྱིས། །འགྲོ་ལ་ཕན་ཕྱིར་འགྲུབ་པར་ཤོག །", "rewrites"),
    ],
)
def test_a_reply_that_is_no_proofreading_is_thrown_away_whole(reply, reason):
    event, stats = ask(LINE, lambda _: reply.replace("ཆོས", "ཆིས"))
    assert (event.edits, event.status) == ((), "clean")
    assert reason in str(stats)


@pytest.mark.parametrize(
    ("kept", "changed"),
    [("མྱེད", "མེད"), ("པདྨ", "པད་མ"), ("ཀུན་ཏུ", "ཀུན་དུ"), ("ལའ", "ལ"), ("རྡོ་རྗེ", "རྡོ་རྗི"), ("མེད", "མགེདབ")],
)
def test_the_rules_and_protected_terms_bind_a_rewriter(kept, changed):
    text = LINE.replace("བར་དུ", kept)
    event, _ = ask(text, lambda passage: passage.replace(kept, changed).replace("ཆོས", "ཆིས"), terms=["རྡོ་རྗེ"])
    assert [edit.replacement for edit in event.edits] == ["ཆིས"]


def test_it_can_be_kept_to_volumes_and_to_doubts(shipped, prayers):
    assert [ask(LINE, str, volume=volume, volumes={"v1"})[1].asked for volume in ("v1", "v2", None)] == [1, 0, 0]
    text, asked = prayers[2].replace("བཞུགས", "བཞུགསཀཀ"), []
    ask(text, lambda passage: asked.append(passage) or passage, shipped.correct_pages, only_unsure=True)
    assert 0 < len(asked) < ask(text, str)[1].asked
    assert any("བཞུགསཀཀ" in passage for passage in asked)


def test_the_event_id_tells_whether_the_opinion_was_had():
    answers = [str, str, lambda _: Unanswered("it is down"), lambda passage: passage.replace("ཆོས", "ཆིས")]
    same, *others = (ask(LINE, answer)[0].event_id for answer in answers)
    assert same == others[0]
    assert len({"first", *others}) == 4


def test_the_releases_fixes_all_stay_whatever_the_reply(shipped, prayers):
    rng, added = random.Random(0), 0

    def garble(text, rate):
        slips = ["", "་", "ད", "ི", " ", "\n", "།", "7", "་པ་"]
        return "".join(rng.choice(slips) if rng.random() < rate else letter for letter in text)

    for text in (garble(prayer, 0.04) for prayer in prayers * 8):
        first, (event, _) = shipped.correct(text), ask(text, lambda p: garble(p, 0.04), shipped.correct_pages)
        assert [e for e in event.edits if e.tier != "flagged" and e.stage != "rewriter:m"] == [
            edit for edit in first.edits if edit.tier != "flagged"
        ]
        assert apply(text, event) == apply(text, first)
        assert revert(apply(text, event, "suggested"), event, "suggested") == text
        added += sum(edit.stage == "rewriter:m" for edit in event.edits)
        spans = list(passages(text, 0, len(text)))
        assert "".join(text[start:end] for start, end in spans) == text
        assert max(end - start for start, end in spans) <= LONGEST
    assert added > 50
