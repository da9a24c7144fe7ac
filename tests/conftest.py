import sys
from types import SimpleNamespace

import pytest

from zhudag import cli


def pytest_addoption(parser):
    parser.addoption("--full-size", action="store_true", help="Run the fault tests at full size, with real time-outs.")
    parser.addoption("--real-model", metavar="PAGES", help="Run the fault tests with the shipped release on this file.")
    parser.addoption("--witnesses", metavar="INDEX", help="With --real-model, give the workers this index.")
    parser.addoption("--record-golden", action="store_true", help="Record the shipped release's events anew.")


@pytest.fixture(scope="session", autouse=True)
def _no_real_models_folder(tmp_path_factory):
    """For the whole session, as fixtures of any scope and child processes load the current release."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZHUDAG_MODELS", str(tmp_path_factory.mktemp("models")))
        yield


@pytest.fixture
def zhudag(monkeypatch, tmp_path, capfdbinary):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["zhudag", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            cli.main()
        out, err = capfdbinary.readouterr()
        return SimpleNamespace(status=end.value.code, out=out.decode(), err=err.decode())

    return run
