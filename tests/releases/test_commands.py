import json
import shutil

import pytest

from zhudag import Corrector
from zhudag.errors import ZhudagError
from zhudag.releases.catalogue import Catalogue
from zhudag_trainer.pairs import load_pairs
from zhudag_trainer.releases.promotion import make_current

pytestmark = pytest.mark.usefixtures("shipped")


def current(zhudag):
    return json.loads(zhudag("models", "show", "--json").out)["version"]


@pytest.fixture
def pairs(tmp_path):
    pages = [f"སངས་རྒྱས་ཆོས་དང་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །བྱང་ཆུབ་བར་དུ་བདག་ནི་སྐྱབས་སུ་མཆི། {number}" for number in range(10)]
    rows = [f"{page.replace('ང', 'ད')},{page}" for page in pages]
    (tmp_path / "pairs.csv").write_text("\n".join(["source,target", *rows]), "utf-8")
    return tmp_path / "pairs.csv"


def test_the_shipped_release_is_listed_and_current_from_the_start(zhudag, models):
    assert zhudag("models", "list").out.splitlines()[1].split() == ["*", "shipped", "(1.0)", *["40.0%", "1.0%"] * 2]
    assert "# zhudag 1.0" in zhudag("models", "show").out
    assert not models.exists()
    assert "no promotion to roll back" in zhudag("models", "rollback").err


def test_promote_twice_and_roll_back_twice(zhudag, make_release, tmp_path):
    make_release("2", ocr={"ser_cut": 50})
    make_release("3", ocr={"ser_cut": 60})
    assert current(zhudag) == "1.0"
    assert [zhudag("models", "promote", version).status for version in "233"] == [0, 0, 0]
    assert [line.split()[1] for line in zhudag("models", "list").out.splitlines()[:4] if line[0] == "*"] == ["3"]
    (tmp_path / "in.txt").write_text("ཀ་ཁ།", "utf-8")
    assert json.loads(zhudag("correct", "in.txt", "--format", "jsonl").out)["model"] == Corrector().version == "3"
    for version in ("2", "1.0"):
        assert zhudag("models", "rollback").status == 0
        assert current(zhudag) == version


@pytest.mark.parametrize("profile", ["ocr", "typed"])
@pytest.mark.parametrize("worse", [("ser_cut", 39.9), ("cer_cut", 29), ("harmful", 1.1), ("false_alarms_per_10k", 3)])
def test_one_worse_figure_refuses_promotion(zhudag, make_release, profile, worse):
    make_release("2", **{"ocr": {"ser_cut": 90}, "typed": {"ser_cut": 90}, profile: dict([worse])})
    result = zhudag("models", "promote", "2")
    assert (result.status, current(zhudag)) == (1, "1.0")
    assert f"2 is worse than the current release in {profile} {worse[0]}, so" in result.err
    assert f"add --profile {'typed' if profile == 'ocr' else 'ocr'}" in result.err


def test_one_profile_is_promoted_alone_and_rolled_back(zhudag, make_release, tmp_path):
    make_release("2", ocr={"ser_cut": 50}, typed={"ser_cut": 0})
    result = zhudag("models", "promote", "2", "--profile", "ocr")
    assert "2 is now current for ocr pages, and shipped for typed pages" in result.err
    assert Corrector().releases == {"ocr": "2", "typed": "1.0"}
    (tmp_path / "in.txt").write_text("ཀ་ཁ།", "utf-8")
    for source, version in {"ocr": "2", "typed": "1.0"}.items():
        assert json.loads(zhudag("correct", "in.txt", "--source", source, "--format", "jsonl").out)["model"] == version
        assert f"# zhudag {version}" in zhudag("models", "show", "--profile", source).out
    rows = [line.split()[:3] for line in zhudag("models", "list").out.splitlines()[1:3]]
    assert rows == [["*", "typed", "shipped"], ["*", "ocr", "2"]]

    make_release("3", ocr={"ser_cut": 45})  # better than the shipped release, but not than OCR's own
    assert "in ocr ser_cut" in zhudag("models", "promote", "3").err
    assert zhudag("models", "promote", "3", "--profile", "typed").status == 0
    assert Corrector().releases == {"ocr": "2", "typed": "3"}
    for releases in ({"ocr": "2", "typed": "1.0"}, {"ocr": "1.0", "typed": "1.0"}):
        zhudag("models", "rollback")
        assert Corrector().releases == releases


def test_a_history_from_before_profiles_were_promoted_alone_opens(make_release, models, shipped):
    second = make_release("2")
    (models / ".promotions.json").write_text('{"history":["2",null,"2"]}')
    assert Catalogue(models).history() == [{"ocr": folder, "typed": folder} for folder in (shipped, second) * 2]


def test_figures_from_another_test_set_do_not_count(zhudag, make_release, pairs):
    make_release("2", test_set="easy 9f9f", ocr={"ser_cut": 99})
    result = zhudag("models", "promote", "2")
    assert "shipped was measured on test 1a2b, and 2 was measured on easy 9f9f" in result.err
    assert (result.status, current(zhudag)) == (1, "1.0")
    result = zhudag("models", "promote", "2", "--ocr-pairs", pairs)
    assert "the 10 pairs given" in result.out and "give --pairs with typed pages" in result.err
    assert Corrector().releases == {"ocr": "2", "typed": "1.0"}
    assert zhudag("models", "promote", "2", "--typed-pairs", pairs).status == 0
    assert Corrector().releases == {"ocr": "2", "typed": "2"}


def test_measuring_finds_out_a_release_that_damages_clean_text(zhudag, make_release, pairs):
    make_release("reckless", confident=0, ocr={"ser_cut": 99})
    result = zhudag("models", "promote", "reckless", "--ocr-pairs", pairs)
    assert (result.status, current(zhudag)) == (1, "1.0")
    assert "ocr false_alarms_per_10k" in result.err


def test_a_release_is_not_judged_on_its_training_pages(zhudag, make_release, pairs):
    make_release("2", training={"data": [{"name": "ours", "sha256": load_pairs(pairs, "ocr").sha256}]})
    assert "only its test split counts: 1 pair" in zhudag("models", "promote", "2", "--ocr-pairs", pairs).err


def test_a_folder_from_elsewhere_is_copied_in_but_never_over_another(zhudag, make_release, tmp_path):
    assert zhudag("models", "promote", make_release("2", tmp_path / "run")).status == 0
    shutil.rmtree(tmp_path / "run")
    result = zhudag("models", "promote", make_release("2", tmp_path / "run", ocr={"ser_cut": 50}))
    assert "never overwritten" in result.err
    assert Corrector().correct("ཀ།").profile.figures.metrics["ser_cut"] == 40


def test_a_damaged_release_is_listed_as_such_and_not_promoted(zhudag, make_release):
    (make_release("2") / "model.safetensors").write_bytes(b"")
    assert "2 (unusable)" in zhudag("models", "list").out
    assert "damaged" in zhudag("models", "show", "2").err
    assert "damaged" in zhudag("models", "promote", "2").err
    assert current(zhudag) == "1.0"


def test_a_lost_current_release_is_an_error_that_rollback_mends(zhudag, make_release):
    zhudag("models", "promote", folder := make_release("2"))
    shutil.rmtree(folder)
    with pytest.raises(ZhudagError, match=r"is gone.*zhudag models rollback"):
        Corrector()
    assert "*  2 (unusable)" in zhudag("models", "list").out
    zhudag("models", "rollback")
    assert current(zhudag) == "1.0"


def test_rollback_does_not_return_to_a_damaged_release(zhudag, make_release):
    zhudag("models", "promote", second := make_release("2"))
    zhudag("models", "promote", make_release("3"))
    (second / "config.json").unlink()
    assert "Cannot roll back" in zhudag("models", "rollback").err
    assert current(zhudag) == "3"


def test_a_damaged_history_does_not_pass_for_an_empty_one(zhudag, models):
    models.mkdir()
    (models / ".promotions.json").write_text("{")
    assert "names the current release, cannot be read" in zhudag("models", "show").err


def test_a_promotion_that_was_overtaken_is_refused(make_release, models, shipped):
    make_current(Catalogue(models), make_release("2"), {"ocr": shipped})
    with pytest.raises(ZhudagError, match="2 became current meanwhile"):
        make_current(Catalogue(models), make_release("3"), {"ocr": shipped})


def test_a_setting_that_hides_the_promotion_is_pointed_out(zhudag, make_release, monkeypatch):
    monkeypatch.setenv("ZHUDAG_MODEL", "shipped")
    assert "wins over the current one" in zhudag("models", "promote", make_release("2")).err
