import pytest

from zhudag.editing.runs import Choice, run_repairs
from zhudag.model.candidates import Op

TOKENS = ["ལྡན", "འ", "ས", "དེད", "ག", "བྱད", "ལུགས"]


def repairs(*choices, page=(0,) * 7):
    found = run_repairs([Choice(op, slot, 0, written, 0.9) for op, slot, written in choices], TOKENS, page)
    return [(repair.first, repair.last, repair.syllables, len(repair.choices)) for repair in found]


def test_choices_that_share_letters_are_one_repair():
    assert repairs((Op.DELETE, 4, ""), (Op.RESPELL, 2, "འདས")) == [(1, 2, ("འདས",), 2)]
    assert repairs((Op.RESPELL, 6, "དེ"), (Op.INSERT, 7, "དག"), (Op.DELETE, 8, "")) == [(3, 4, ("དེ", "དག"), 3)]


def test_no_repair_spans_two_pages():
    assert repairs((Op.DELETE, 4, ""), (Op.RESPELL, 2, "འདས"), page=(0, 0, 1, 1, 1, 1, 1)) == []


@pytest.mark.parametrize(
    "choices",
    [
        [(Op.RESPELL, 10, "བྱང"), (Op.DELETE, 12, "")],
        [(Op.RESPELL, 10, "བྱང"), (Op.INSERT, 11, "ཆུབ")],
        [(Op.RESPELL, 2, "འདས"), (Op.DELETE, 8, "")],
        [(Op.RESPELL, 6, "དེ"), (Op.RESPELL, 8, "དག")],
    ],
)
def test_other_choices_stay_apart(choices):
    assert repairs(*choices) == []
