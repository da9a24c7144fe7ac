"""Other people's producers, consumers and brokers' security."""

import io
import json
import subprocess

import avro.io
import avro.schema
import pytest

from zhudag.errors import ZhudagError
from zhudag.stream.monitoring.log import redact
from zhudag_events import EditEvent, schema


def tool(local_kafka, name, kafka, *arguments, **more):
    line = [local_kafka, "tool", name, "--bootstrap-server", kafka.address, *arguments]
    return subprocess.run(line, check=True, capture_output=True, timeout=300, **more).stdout


def test_json_from_kafka_s_console_producer_comes_out_of_its_console_consumer(stream, kafka, local_kafka, fake, pages):
    lines = [f"{page.id}\t{json.dumps(page.model_dump(include={'id', 'source', 'text'}))}\n" for page in pages(5)]
    produce = ["--topic", stream.topics.ocr, "--reader-property", "parse.key=true"]
    tool(local_kafka, "ConsoleProducer", kafka, *produce, input="".join(lines).encode())
    stream.work()
    consume = ["--topic", stream.topics.edits, "--from-beginning", "--isolation-level", "read_committed"]
    consume += ["--max-messages", "5", "--formatter-property", "line.separator=<end>"]
    *values, _ = tool(local_kafka, "consumer.ConsoleConsumer", kafka, *consume).split(b"<end>")

    reader = avro.io.DatumReader(
        avro.schema.parse(json.dumps(schema(EditEvent)))
    )  # Apache's, not the one we write with
    events = [EditEvent(**reader.read(avro.io.BinaryDecoder(io.BytesIO(value[10:])))) for value in values]
    assert sorted(events, key=lambda event: event.id) == list(fake().correct_pages(pages(5)))


@pytest.fixture
def secure(command, stream, kafka, monkeypatch, tmp_path):
    (config := tmp_path / "zhudag.toml").write_text(
        f"""[librdkafka]
        security.protocol = "SASL_SSL"
        "sasl.mechanism" = "PLAIN"
        sasl.username = "editor"
        ssl.ca.location = '{kafka.secure.certificate}'
        """
    )
    monkeypatch.setenv("ZHUDAG_CONFIG", str(config))
    monkeypatch.setenv("ZHUDAG_BROKERS", kafka.secure.address)
    monkeypatch.setenv("ZHUDAG_LIBRDKAFKA_SASL_PASSWORD", kafka.secure.password)


def test_tls_and_sasl_pass_through_and_the_password_is_in_no_log(secure, command, stream, kafka, pages, monkeypatch):
    monkeypatch.setenv("ZHUDAG_LIBRDKAFKA_DEBUG", "conf,security")
    stream.publish(pages(5))
    log = command("worker", "--until-idle", "--log-format", "json").err
    entries = [json.loads(line) for line in log.splitlines()]
    assert any("sasl.password" in entry.get("error", "") for entry in entries)
    assert kafka.secure.password not in log
    assert len(command("edits", "--until-idle").out.splitlines()) == 5


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("SASL_PASSWORD", "wrong-password", "Invalid username or password"),
        ("SSL_CA_LOCATION", "probe", "certificate verify failed"),
        ("SASL_PASWORD", "wrong-password", 'No such configuration property: "sasl.pasword"'),
        ("ISOLATION_LEVEL", "read_uncommitted", "exactly-once delivery rests on it"),
    ],
)
def test_a_bad_property_is_named_without_its_secret(secure, command, monkeypatch, name, value, message):
    monkeypatch.setenv(f"ZHUDAG_LIBRDKAFKA_{name}", value)
    error = command("status", status=1).err
    assert message in error and "wrong-password" not in error


def test_a_secret_that_the_client_quotes_is_hidden(stream):
    with pytest.raises(ZhudagError, match=r'Invalid value "\[hidden\]"'):
        stream.with_settings(librdkafka={"sasl.password": "pasted-twice", "sasl.oauthbearer.method": "pasted-twice"})
    assert redact("it was pasted-twice") == "it was [hidden]"
