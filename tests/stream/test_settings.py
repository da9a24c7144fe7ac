from pathlib import Path

import pytest

from zhudag.errors import ZhudagError
from zhudag.settings import Settings, load_settings


@pytest.fixture
def config(tmp_path):
    return tmp_path / "zhudag.toml"


def test_flags_win_over_variables_which_win_over_the_file(config, monkeypatch):
    config.write_text('topic_prefix = "file."\ngroup = "file"\npartitions = 3')
    monkeypatch.setenv("ZHUDAG_TOPIC_PREFIX", "variable.")
    monkeypatch.setenv("ZHUDAG_GROUP", "variable")
    monkeypatch.setenv("ZHUDAG_PARTITIONS", "")
    settings = load_settings(config, topic_prefix="flag.", group=None)
    assert (settings.topic_prefix, settings.group, settings.partitions) == ("flag.", "variable", 3)


def test_a_variable_names_the_file_which_may_have_a_bom_and_crlf(config, monkeypatch):
    config.write_bytes(b'\xef\xbb\xbftopic_prefix = "a."\r\ndevice = "cpu"\r\n')
    monkeypatch.setenv("ZHUDAG_CONFIG", str(config))
    assert (load_settings().device, load_settings().worker_group) == ("cpu", "a.zhudag-worker")


def test_a_profile_has_its_own_release_unless_a_higher_layer_names_the_model(monkeypatch):
    monkeypatch.setenv("ZHUDAG_MODEL", "general")
    monkeypatch.setenv("ZHUDAG_OCR_MODEL", "special")
    assert [load_settings().model_for(profile) for profile in ("ocr", "typed")] == ["special", "general"]
    assert load_settings(model="flag").model_for("ocr") == "flag"


def test_client_properties_merge_one_by_one_and_are_never_shown(config, monkeypatch):
    config.write_text('[librdkafka]\nsasl.password = "old"\n"linger.ms" = 5\nenable.gapless.guarantee = true')
    monkeypatch.setenv("ZHUDAG_LIBRDKAFKA_SASL_PASSWORD", "s3cret")
    monkeypatch.setenv("ZHUDAG_STORE", "postgresql://editor:s3cret@db/etexts")
    settings = load_settings(config)
    properties = {name: value.get_secret_value() for name, value in settings.librdkafka.items()}
    assert properties == {"sasl.password": "s3cret", "linger.ms": "5", "enable.gapless.guarantee": "true"}
    assert "s3cret" not in f"{settings} {settings!r}"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read the settings file"),
        (b"group = ", "not TOML"),
        ("group = 'a'".encode("utf-16"), "not TOML in UTF-8"),
        (b"broker = 'a'", "Unknown setting 'broker'.*brokers"),
        (b"registry = 'http://registry'", r"under a line \[registry\]"),
        (b"listen = 'everywhere'", "listen"),
        (b"partitions = 0", "partitions: Input should be greater"),
        (b"topic_prefix = 'a b'", "topic_prefix"),
    ],
)
def test_a_bad_file_names_its_fault(config, content, message):
    if content:
        config.write_bytes(content)
    with pytest.raises(ZhudagError, match=message):
        load_settings(config)


def test_a_password_in_a_variable_is_never_read_as_json(monkeypatch):
    for password in "1e5", "true", "[1]", '{"a": 1}':
        monkeypatch.setenv("ZHUDAG_LIBRDKAFKA_SASL_PASSWORD", password)
        assert load_settings().librdkafka["sasl.password"].get_secret_value() == password


def test_the_docs_describe_every_setting():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []
