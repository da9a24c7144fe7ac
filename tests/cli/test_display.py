import io

import pytest
from rich.console import Console

from zhudag.cli import terminal
from zhudag.writers.edits import Screen, describe_edits
from zhudag_events import Edit, EditEvent, Profile


def shown(text, start, end, replacement, title="page"):
    tier = "flagged" if replacement is None else "confident"
    span = {"start": start, "end": end, "original": text[start:end]}
    edit = Edit(**span, replacement=replacement, kind="spelling", stage="model", confidence=0.97, tier=tier)
    names = dict.fromkeys(["id", "text_sha256", "event_id", "model"], "x")
    event = EditEvent(**names, revision=0, profile=Profile(name="ocr"), status="edited", edits=[edit])
    return describe_edits(title, text, event)


@pytest.mark.parametrize(
    ("text", "start", "end", "replacement", "old", "new"),
    [
        ("ཀ་སྒྲབ་པ", 5, 5, "ུ", "སྒྲབ་", "སྒྲུབ་"),
        ("ཀ་སྒྲུབཔ།", 7, 7, "་", "སྒྲུབཔ", "སྒྲུབ་པ"),
        ("ཀ་སྒྲ ུབ་པ", 5, 6, "", "སྒྲ ུབ་", "སྒྲུབ་"),
        ("ཀ་ཀྱི་ཀྱི་པ", 6, 10, "", "ཀྱི་པ", "པ"),
    ],
)
def test_colour_covers_whole_syllables(text, start, end, replacement, old, new):
    row = shown(text, start, end, replacement)
    coloured = {span.style: row.plain[span.start : span.end] for span in row.spans}
    assert (coloured["red"], coloured["green"]) == (old, new)


def test_context_is_whole_syllables_from_the_edits_own_line():
    row = shown("ཀ།\r\n" + "སྒྲུབ་" * 9 + "ཀཀ་པ།\r\nཁ།", 58, 60, None).plain.splitlines()[1]
    assert row.split() == ["2", "flagged", "0.97", "spelling", "སྒྲུབ་" * 3, "[ཀཀ་]", "པ།"]


def test_a_users_text_is_neither_markup_nor_escape_codes():
    screen = io.StringIO()
    Console(file=screen, width=200).print(shown("[red]\x1b[2Jཀ", 9, 10, "ཁ", title="\x1b]0;x\x07[/b]:smile:"))
    assert r"[red]\x1b[2J" in screen.getvalue()
    assert r"\x1b]0;x\x07[/b]:smile:" in screen.getvalue()


def test_progress_without_a_terminal_is_an_occasional_line(capsys):
    now = 0
    with terminal.progress("Correcting", 40, clock=lambda: now) as advance:
        for _ in range(4):
            now += terminal.LOG_SECONDS / 2
            advance(10)
    assert capsys.readouterr() == ("", "Correcting: 2 pages, 50%\nCorrecting: 4 pages, 100%\n")


def test_a_terminal_gets_whole_lines_with_control_codes_spelled_out():
    screen = Screen(Console(file=(shown := io.StringIO()), width=200))
    screen.writelines(piece.encode() for piece in ("ཀ", "ཁ\r\n\n\x1b", "ག"))
    screen.flush()
    assert shown.getvalue() == "ཀཁ\n\n\\x1bག\n"
