import pytest

from zhudag.editing.builder import merge
from zhudag.editing.spans import TokenSpans
from zhudag.text.view import segment
from zhudag_events import Edit


@pytest.mark.parametrize(
    ("text", "op", "arguments", "expected"),
    [
        ("ཀ་བྱ༵ད༵་ཁ", "respell", (1, "བྱང"), "ཀ་བྱ༵ང༵་ཁ"),
        ("ལ་དད། ལ", "respell", (1, "དང"), "ལ་དང་། ལ"),
        ("ལ་པང་།", "respell", (1, "པ"), "ལ་པ།"),
        ("ག༌ཡོ་བ", "join", (0,), "གཡོ་བ"),
        ("རྒྱས༵༌སངས།", "swap", (0,), "སངས༌རྒྱས༵།"),
        ("ཀ་ཁ་\nག", "delete", (1,), "ཀ་\nག"),
        ("ཀ་ཁ།", "delete", (1,), "ཀ།"),
        ("ཀ་ཁ", "delete", (1,), "ཀ"),
        ("དང་ཁ།", "delete", (1,), "དང་།"),
        ("ལ་དང་།", "delete", (1,), "ལ།"),
        ("ཀ།\nཁ ག", "delete", (2,), "ཀ།\n ག"),
        ("ཀ། ཁ་། ག", "delete", (2,), "ཀ། ། ག"),
        ("ཀ་ཁ༵་ག", "delete", (1,), None),
        ("ཀ་\nག", "insert", (0, "ཁ"), "ཀ་\nཁ་ག"),
        ("ལ།", "insert", (0, "དང"), "ལ་དང་།"),
        ("དང་།", "insert", (0, "ལ"), "དང་ལ།"),
        ("ཤོག དེ", "insert", (0, "ལ"), None),
    ],
)
def test_rewriting(text, op, arguments, expected):
    change = getattr(TokenSpans.of(segment([text]), [text]), op)(*arguments)
    assert (change and text[: change[0]] + change[2] + text[change[1] :]) == expected


def test_merging_keeps_the_first_of_overlapping_edits():
    def edit(start, end, kind="spelling"):
        fields = {"original": "x" * (end - start), "replacement": "y", "stage": "model", "tier": "suggested"}
        return Edit(start=start, end=end, kind=kind, confidence=0.5, **fields)

    edits = [edit(2, 5), edit(4, 6), edit(3, 3), edit(5, 5, "missing"), edit(5, 5, "tsheg"), edit(7, 7), edit(6, 8)]
    assert merge([*edits, edit(0, 2), edit(9, 11)], 10) == (edit(0, 2), edits[0], edits[4], edits[3], edits[5])
