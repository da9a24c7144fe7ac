"""Every import path, command, option and setting that the user docs of zhudag 0.2 gave."""

import inspect
import shlex
from importlib import import_module
from pathlib import Path

import pytest
import typer

from zhudag.cli import build_app
from zhudag.settings import Settings

EVENTS = "Page EditEvent DecodeError TextMismatchError TooLargeError UnknownSchemaError decode encode text_sha256"

# Each name, with the parameters that the docs' examples pass to it, in order.
IMPORTS = {
    "zhudag:Corrector": "model device terms processes",
    "zhudag:Corrector.correct": "text source",
    "zhudag:Corrector.correct_pages": "",
    "zhudag.ingest:read_pages": "paths source report wylie",
    "zhudag.ingest:InputError": "",
    "zhudag.settings:load_settings": "",
    "zhudag.store:Store.add": "pages events",
    "zhudag.stream.cluster:Cluster": "",
    "zhudag.stream.edits:read_edits": "cluster until_idle",
    "zhudag.stream.publishing:Publisher.publish": "",
    "zhudag.stream.worker:run_worker": "cluster corrector group until_idle",
    "zhudag_events:apply": "text event tier",
    "zhudag_events:revert": "corrected event tier",
    "zhudag_trainer.evaluation.results:evaluate": "",
    "zhudag_trainer.evaluation.running:cases": "",
    "zhudag_trainer.pairs:load_pairs": "path source",
} | dict.fromkeys(
    (f"zhudag_events:{name}" for name in EVENTS.split()),
    "",
)

KAFKA = "--brokers h:1 --topic-prefix test. --config settings.toml"
REWRITER = "--rewriter my-byt5 --rewriter-volumes I0918 --rewriter-unsure"
WORKER = f"{KAFKA} {REWRITER} --model m --ocr-model m --typed-model m --protected t.txt --device cpu"
WORKER += " --max-dead-letters 5 --listen 9000 --log-format json"
COMMANDS = f"""
    demo
    demo a.txt --source ocr --wylie --model m --store s.sqlite
    correct a.txt b/ -o out/ --source ocr --apply suggested --format tei --model m --store s.sqlite --protected t.txt
    correct a.txt --out b.txt --wylie --id-prefix x {REWRITER}
    detect a.txt --json --source ocr --model m
    bench a.txt --kafka --price 1 --characters 1000 --device cpu --model m --json
    topics create --partitions 3 --replication-factor 1 {KAFKA}
    ingest pages.jsonl --source ocr --wylie --id-prefix x {KAFKA}
    worker --until-idle --group g {WORKER}
    edits --until-idle --group g {KAFKA}
    replay --shadow --since 2027-01-01 --volume I0918 --name n {WORKER}
    status --json --group g {KAFKA}
    dead-letters list --open --json --cause engine_error {KAFKA}
    dead-letters resend pages.ocr:0:1 --cause engine_error {KAFKA}
    store --store s.sqlite --until-idle {KAFKA}
    store releases --store s.sqlite
    store use 2027.01 --profile ocr
    export --store s.sqlite --format terms -o t.txt --overwrite --volume v --apply accepted
    review --store s.sqlite --reviewer Pema --host 0.0.0.0 --port 0 --users u.txt --certificate c.pem --image-url u
    train trainer/release.toml -o my-release
    evaluate pairs.csv --source ocr --model m --seed 1 -o folder {REWRITER}
    models list
    models show 2027.02
    models promote 2027.02 --pairs a.jsonl --ocr-pairs b.csv --typed-pairs c.csv
    models rollback
    models diff name --against 2027.01 --show 3 --json {KAFKA}
"""
SETTINGS = """brokers topic_prefix models model ocr_model typed_model device processes protected store group partitions
    max_dead_letters replication_factor listen log_format stall_seconds librdkafka registry rewriter rewriter_volumes
    rewriter_unsure rewriter_model rewriter_budget rewriter_key rewriter_timeout"""


@pytest.mark.parametrize("path", IMPORTS)
def test_import_path(path):
    module, names = path.split(":")
    found = import_module(module)
    for name in names.split("."):
        found = getattr(found, name)
    assert callable(found)
    if expected := IMPORTS[path].split():
        assert [name for name in inspect.signature(found).parameters if name in expected] == expected


@pytest.mark.parametrize("line", COMMANDS.strip().splitlines(), ids=lambda line: "-".join(line.split()[:2]))
def test_command_line(line, monkeypatch):
    """The line is parsed, and the command is not run."""
    monkeypatch.chdir(Path(__file__).parents[2])
    command, words = typer.main.get_command(build_app()), shlex.split(line)
    while words and words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    assert command.callback and command.name in line.split()
    assert not command.make_context(command.name, words).args


def test_settings():
    assert set(SETTINGS.split()) <= Settings.model_fields.keys()
