import os
import subprocess
import sys
from importlib.metadata import version
from types import SimpleNamespace
from typing import get_args

import typer

from zhudag import cli
from zhudag.cli.options import ApplyOption, SourceOption
from zhudag.errors import ZhudagError
from zhudag_events import ApplyTier, Source


def test_help_lists_every_command_and_loads_nothing_slow():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "zhudag", "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert {"demo", "correct", "topics", "ingest", "worker", "edits", "train"} <= set(result.stdout.split())
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "numpy", "confluent_kafka", "zhudag_events"}


def test_version(zhudag):
    assert zhudag("--version").out == f"zhudag {version('zhudag')}\n"


def test_the_choices_are_those_of_the_events():
    assert get_args(SourceOption)[0] == Source | None
    assert get_args(ApplyOption)[0] == ApplyTier


def test_a_wrong_option_is_status_2(zhudag):
    result = zhudag("correct", "in.txt", "--apply", "all")
    assert result.status == 2
    assert "confident" in result.err


def test_another_package_adds_commands_and_their_errors_print_cleanly(zhudag, monkeypatch):
    extra = typer.Typer()

    @extra.command()
    def mend():
        raise ZhudagError("No [bold]data.\x1b[2J Add some.")

    monkeypatch.setattr(cli, "entry_points", lambda group: [SimpleNamespace(load=lambda: extra)])
    result = zhudag("mend")
    assert (result.status, result.err) == (1, "zhudag: No [bold]data.\\x1b[2J Add some.\n")


def test_a_closed_pipe_is_quiet(zhudag, fake_corrector, tmp_path, monkeypatch):
    (tmp_path / "in.txt").write_text("ཀ་ཁ།", encoding="utf-8")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb", buffering=0) as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", SimpleNamespace(buffer=pipe, fileno=pipe.fileno, isatty=pipe.isatty))
        patch.setattr(sys, "stderr", sys.stderr)  # Typer wraps it
        result = zhudag("correct", "in.txt")
    assert (result.status, result.err) == (1, "")
