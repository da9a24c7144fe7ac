import os
import shutil
import socket
import subprocess

import pytest


@pytest.fixture
def start(local_kafka, tmp_path, dead_address):
    """Run the script on a machine that has only the basic tools and the given stand-in for Java."""

    def run(java=None, port=None):
        tools = tmp_path / "bin"
        tools.mkdir()
        for tool in ("bash", "cksum", "cut", "dirname", "ps", "sed"):
            (tools / tool).symlink_to(shutil.which(tool))
        if java:
            (tools / "java").write_text(f"#!/bin/sh\necho 'openjdk version \"{java}\"' >&2\n")
            (tools / "java").chmod(0o755)
        free = dead_address.split(":")[1]
        command = [local_kafka, "start", "--port", str(port or free), "--controller-port", free]
        result = subprocess.run(command, env={"PATH": tools, "HOME": tmp_path}, capture_output=True, text=True)
        assert result.returncode == 1
        return result.stderr

    return run


@pytest.mark.parametrize(
    ("java", "message"),
    [(None, "Java is not installed"), ("1.8.0", "needs Java 17"), ("21.0.1", "Maven is not installed")],
)
def test_a_missing_tool_is_named(start, java, message):
    assert message in start(java)


def test_a_taken_port_is_named(start):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert f"Port {port} is taken" in start("17.0.1", port)


def test_stop_spares_a_process_that_has_inherited_the_pid(local_kafka, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (tmp_path / "kafka.pid").write_text(str(bystander.pid))
        output = subprocess.check_output([local_kafka, "stop"], env=os.environ | {"ZHUDAG_KAFKA_DATA": str(tmp_path)})
        assert b"not running" in output
        assert bystander.poll() is None
