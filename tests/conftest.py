import os
import random
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pytest
from xdist import is_xdist_worker

from zhudag import cli

PASSWORD = "tsheg-and-shad"
BROKER = """
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port},SASL_SSL://127.0.0.1:{secure_port}
advertised.listeners=PLAINTEXT://127.0.0.1:{port},SASL_SSL://127.0.0.1:{secure_port}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location={keystore}
sasl.enabled.mechanisms=PLAIN,OAUTHBEARER
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=\
org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_editor="{password}";
group.min.session.timeout.ms=1000
"""


def pytest_addoption(parser):
    parser.addoption("--full-size", action="store_true", help="Run the fault tests at full size, with real time-outs.")
    parser.addoption("--real-model", metavar="PAGES", help="Run the fault tests with the shipped release on this file.")
    parser.addoption("--witnesses", metavar="INDEX", help="With --real-model, give the workers this index.")
    parser.addoption("--record-golden", action="store_true", help="Record the shipped release's events anew.")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs in two processes. Tests that are named run in this one, where `-s` works."""
    return 2 if config.args_source != pytest.Config.ArgsSource.ARGS and os.cpu_count() > 1 else 0


def pytest_xdist_setupnodes():
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or one process's threads would spin on the other's core


@pytest.hookimpl(tryfirst=True)  # xdist reads the groups in the same hook
def pytest_collection_modifyitems(session, items):
    """One process takes all the tests that need the broker, and starts at once, as they take longest.

    The others go a folder at a time to whichever process is free, so that a folder's fixtures are made once.
    """
    if is_xdist_worker(session):
        items.sort(key=lambda item: "kafka" not in item.fixturenames)
        for item in items:
            item.add_marker(pytest.mark.xdist_group("kafka" if "kafka" in item.fixturenames else item.path.parent.name))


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


@pytest.fixture(scope="session")
def local_kafka():
    return Path(__file__).parents[1] / "deploy" / "local-kafka"


@pytest.fixture(scope="session")
def kafka(local_kafka, tmp_path_factory):
    """Apache Kafka, on ports and in a folder of its own, with a second listener for TLS and SASL."""
    if missing := [program for program in ("java", "mvn", "openssl") if not shutil.which(program)]:
        refuse = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        refuse(f"The broker tests need Java 17, Maven and OpenSSL to run Apache Kafka; not found: {', '.join(missing)}")
    port, controller_port, secure_port = islice(_free_ports(), 3)
    data = tmp_path_factory.mktemp("kafka")
    key, certificate, keystore, properties = (data / name for name in ("key.pem", "ca.pem", "both.pem", "more"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    keystore.write_text(key.read_text() + certificate.read_text())
    properties.write_text(BROKER.format(**locals(), password=PASSWORD))
    where = ["--port", port, "--controller-port", controller_port, "--data", data, "--properties", properties]

    def run(action):
        subprocess.run([local_kafka, action, *where], check=True)

    try:
        run("start")
        secure = SimpleNamespace(address=f"127.0.0.1:{secure_port}", certificate=certificate, password=PASSWORD)
        yield SimpleNamespace(address=f"127.0.0.1:{port}", secure=secure, run=run)
    finally:
        with suppress(FileNotFoundError, ProcessLookupError):  # an orderly stop would flush every test's partitions
            os.kill(int((data / "kafka.pid").read_text()), signal.SIGKILL)


def _free_ports():
    """Below those that the system hands out, which another test could be given while the broker starts or restarts."""
    for port in random.SystemRandom().sample(range(20_000, 32_000), 100):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield str(port)
