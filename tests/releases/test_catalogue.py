import sys
from pathlib import Path

import pytest

from zhudag import Corrector
from zhudag.corrector.loading import load_releases
from zhudag.errors import ZhudagError
from zhudag.releases import catalogue
from zhudag.releases.catalogue import find_release, models_folder
from zhudag.settings import load_settings


@pytest.fixture(autouse=True)
def _offline(shipped, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(catalogue, "_download", lambda *name: pytest.fail(f"{name} was sought on the network"))


def test_a_version_or_a_folder(make_release, shipped, tmp_path):
    second, third = make_release("2"), make_release("3", tmp_path / "runs" / "best")
    assert [find_release(name) for name in (None, "shipped", "1.0")] == [shipped] * 3
    assert [find_release(name) for name in ("2", "runs/best", "./runs/best/", third)] == [second, third, third, third]
    assert Corrector("2").correct("ཀ་ཁ།").model == "2"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("2.1", r"no release '2\.1'.*Name one of: shipped, 2;"),
        ("./owner/name", "There is no folder"),
        ("models/2.1", "There is no folder"),
        ("/nowhere/2", "There is no folder"),
        ("a/b/c", "There is no folder"),
        (Path("owner/name"), "There is no folder"),
        ("models", "is not a model release"),
    ],
)
def test_a_slip_is_an_error_and_stays_off_the_network(make_release, name, message):
    make_release("2")
    with pytest.raises(ZhudagError, match=message):
        Corrector(name)


def test_two_releases_of_one_version_are_not_chosen_between(make_release, shipped):
    retrained = make_release("1.0", confident=0.95)
    with pytest.raises(ZhudagError, match="may mean"):
        find_release("1.0")
    assert (find_release("shipped"), find_release(str(retrained))) == (shipped, retrained)


def test_the_worker_takes_its_models_folder_from_the_settings_file(make_release, tmp_path, monkeypatch):
    make_release("2", tmp_path / "elsewhere" / "2")
    (tmp_path / "zhudag.toml").write_text('models = "elsewhere"\nmodel = "2"')
    monkeypatch.delenv("ZHUDAG_MODELS")
    assert load_releases(load_settings(tmp_path / "zhudag.toml", processes=1)).version == "2"


@pytest.mark.skipif(sys.platform != "linux", reason="the default differs by system")
def test_the_default_folder_is_the_users_own(tmp_path, monkeypatch):
    monkeypatch.delenv("ZHUDAG_MODELS")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert models_folder() == tmp_path / "zhudag" / "models"
