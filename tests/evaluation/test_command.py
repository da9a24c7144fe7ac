import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from zhudag.errors import ZhudagError
from zhudag.releases.manifest import SHIPPED
from zhudag_trainer.cli.evaluate import app

CLEAN = "སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །བྱང་ཆུབ་བར་དུ་བདག་ནི་སྐྱབས་སུ་མཆི། །ཊྚྥོཾཊྚྥ།"
NOISY = CLEAN.replace("སངས་རྒྱས", "སངསརྒྱས")


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.csv").write_text(f"source,target\n{NOISY},{CLEAN}\n,{CLEAN}\n", encoding="utf-8")
    return lambda *arguments: CliRunner().invoke(app, [*arguments, "--source", "ocr"], catch_exceptions=False)


def test_it_measures_a_release_and_writes_a_new_folder(evaluate):
    Path("evaluation").mkdir()
    run = evaluate("mine.csv", "./mine.csv", "--model", str(SHIPPED))
    assert "ocr, mine: 1 page, 2 errors" in run.stdout
    assert {path.name for path in Path("evaluation-2").iterdir()} == {"report.html", "results.json", "spot-check.csv"}
    results = json.loads(Path("evaluation-2/results.json").read_bytes())
    assert "dropped 1: empty side" in results["warnings"][0]
    whole = results["profiles"]["ocr"]["whole"]
    assert whole["error_kinds"]["tsheg"]["suggested"]["rates"]["correction_recall"] == 100
    assert whole["zones"]["unseen in training"]["nothing"]["counts"]["syllables"] == 1


def test_a_filled_in_sample_is_never_overwritten(evaluate):
    Path("spot-check.csv").write_text("my verdicts")
    with pytest.raises(ZhudagError, match="never overwritten"):
        evaluate("mine.csv", "-o", ".")
    assert Path("spot-check.csv").read_text() == "my verdicts"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mine.csv", "-o", "mine.csv/out"], "Cannot write"),
        (["absent.csv"], "There is no absent.csv"),
        (["mine.csv", "--model", "./absent/folder"], "There is no folder"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing_behind(evaluate, arguments, message):
    with pytest.raises(ZhudagError, match=message):
        evaluate(*arguments)
    assert [path.name for path in Path().iterdir()] == ["mine.csv"]
