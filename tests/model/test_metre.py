import torch

from zhudag.model.features.metre import Metre
from zhudag.model.tokens import Tokens
from zhudag.rules.checking import check
from zhudag.text.view import segment


def test_a_short_line_fits_its_neighbours_with_one_syllable_more():
    seven, six = "ཀ་ཁ་ག་ང་ཅ་ཆ་ཇ། །", "ཀ་ཁ་ག་ཅ་ཆ་ཇ། །"
    texts = [seven * 2 + six + seven, six]
    tokens = Tokens.of(check(segment(texts), texts), torch.device("cpu"))
    keys, place = tokens.padded_keys, tokens.place
    short, on_next_page = place[[16]], place[[-2]]
    assert Metre(keys).fit(short, 0).tolist() == [[0, 0, 0]]
    assert Metre(keys).fit(short, 1).tolist() == [[1.5, 1, 0]]
    assert Metre(keys).fit(on_next_page, 1).tolist() == [[0, 1, 0]]
