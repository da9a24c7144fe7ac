import pytest

from zhudag import Corrector
from zhudag.errors import ZhudagError
from zhudag.rules.terms import Terms, read_terms
from zhudag_events import apply

TEXT = "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱིི་མཆོག་རྣམས་ལ། །བྱད་\nཆུབ་བར་དུ་བདག་ནི་སྐྱབསསུ་མཆི།"


def test_no_edit_changes_a_term_and_the_rest_is_still_corrected(corrector):
    usual, careful = corrector.correct(TEXT), Corrector("shipped", terms=["བྱད་ཆུབ།", "ཀྱིི"]).correct(TEXT)
    assert "ཀྱི་མཆོག་རྣམས་ལ། །བྱང་\nཆུབ" in apply(TEXT, usual)
    assert apply(TEXT, careful, "suggested") == TEXT.replace("སསུ", "ས་སུ")
    assert careful.event_id != usual.event_id


@pytest.mark.parametrize(
    ("term", "text", "covered"),
    [("ཀ་ཁ", "ཀ་ཀ༌ཁ་ཀ་ཁྱ", "ཀ༌ཁ"), ("\u0f43", "ག་གྷ།", "གྷ"), ("ཀ་ཁ", "ཀ། ཁ", ""), ("ཀ", "", "")],
)
def test_a_term_matches_whole_syllables_in_any_encoding(term, text, covered):
    inside = Terms([term]).cover(text)[1::2]
    assert "".join(letter for letter, is_inside in zip(text, inside, strict=True) if is_inside) == covered


def test_a_list_as_people_save_it(tmp_path):
    (path := tmp_path / "terms.txt").write_bytes("\ufeff# names\r\nཀ་ཁ་ # a place\r\n\r\n ག།\r\n".encode())
    assert read_terms(path) == ["ཀ་ཁ་", "ག།"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ཀ\nbyang chub".encode(), "line 2.*no Tibetan syllable"),
        ("ཀ, ཁ".encode(), "line 1.*more than one term"),
        ("ཀ".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_list_that_would_protect_nothing_is_refused(tmp_path, content, cause):
    (path := tmp_path / "terms.txt").write_bytes(content)
    with pytest.raises(ZhudagError, match=cause):
        read_terms(path)
