"""Settings: flags win over `ZHUDAG_*` variables, which win over a TOML file."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from zhudag.errors import ZhudagError
from zhudag_events import ProfileName, describe_invalid

DEAD_LETTER_WINDOW = 1000  # `max_dead_letters` counts among this many of the latest records
_TABLES = ("librdkafka", "registry")  # of a client's own properties, which merge one by one


class Settings(BaseSettings):
    """docs/settings.md describes each setting."""

    model_config = SettingsConfigDict(env_prefix="ZHUDAG_", env_ignore_empty=True, extra="forbid", frozen=True)

    config: Path | None = None  # the TOML file
    models: Path | None = None  # None is the user's own folder
    model: str | None = None  # None is the current release
    ocr_model: str | None = None
    typed_model: str | None = None
    device: str | None = None  # None is CUDA when present, else the CPU
    processes: int | None = Field(None, ge=1, le=256)  # None is one for each core
    bf16: bool = True  # where the release and the hardware allow it
    protected: Path | None = None  # a file of terms that no edit may touch
    witnesses: Path | None = None  # an index that `zhudag index` made
    store: str | None = Field(None, repr=False)  # a SQLite file or a PostgreSQL URL; None is the user's own store

    rewriter: str | None = None  # a text-to-text model or an endpoint's URL; docs/options.md describes these
    rewriter_volumes: str = ""  # separated by commas; none means all
    rewriter_unsure: bool = False
    rewriter_model: str | None = None
    rewriter_key: SecretStr | None = None
    rewriter_budget: int | None = Field(None, ge=1)  # characters
    rewriter_timeout: float = Field(30, gt=0, le=3600)  # seconds

    brokers: str = Field("127.0.0.1:9092", min_length=1)
    topic_prefix: str = Field("", pattern=r"^[A-Za-z0-9._-]*$", max_length=200)
    group: str | None = Field(None, min_length=1)
    partitions: int = Field(6, ge=1, le=10_000)
    replication_factor: int | None = Field(None, ge=1, le=100)  # None is the broker's default
    min_insync_replicas: int | None = Field(None, ge=1, le=100)  # None is the broker's default
    msk_region: str | None = Field(None, pattern=r"^[a-z0-9-]+$")  # sign in to Amazon MSK with IAM
    max_dead_letters: int = Field(200, ge=0, le=DEAD_LETTER_WINDOW)
    librdkafka: dict[str, SecretStr] = {}
    registry: dict[str, SecretStr] = {}

    listen: str | None = Field(None, pattern=r"^(.+:)?[0-9]{1,5}$")  # for metrics and health; a bare port is loopback
    log_format: Literal["text", "json"] = "text"
    stall_seconds: float = Field(600, ge=1)

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, _Variables(cls, env_nested_delimiter="_", env_nested_max_split=1), _File(cls, {})

    def model_for(self, profile: ProfileName) -> str | None:
        """The release that corrects a profile's pages."""
        return (self.ocr_model if profile == "ocr" else self.typed_model) or self.model

    @property
    def worker_group(self) -> str:
        """The workers' consumer group. Deployments with different prefixes get different groups."""
        return self.group or f"{self.topic_prefix}zhudag-worker"


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    """Merge the flags that are not None, the environment, and the file `config` or else `ZHUDAG_CONFIG`."""
    for table in _TABLES:
        if os.environ.get(name := f"ZHUDAG_{table.upper()}"):
            raise ZhudagError(f"{name} is no setting. Give each property a variable of its own: {name}_NAME.")
    given = {name: value for name, value in (flags | {"config": config}).items() if value is not None}
    try:
        return Settings(**_layer({name: str(one) if isinstance(one, Path) else one for name, one in given.items()}))
    except ValidationError as error:
        raise ZhudagError(
            f"Invalid setting: {describe_invalid(error)}. Mend the flag, the ZHUDAG_* variable or the settings file."
        ) from None


class _Variables(EnvSettingsSource):
    """ZHUDAG_LIBRDKAFKA_SASL_PASSWORD is `sasl.password` in the table `librdkafka`."""

    def __call__(self) -> dict[str, Any]:
        values = super().__call__()
        for table in values.keys() & _TABLES:
            values[table] = {name.replace("_", "."): value for name, value in values[table].items()}
        return _layer(values)


class _File(InitSettingsSource):
    """pydantic-settings' TOML source would pass over a missing file in silence, and refuse a byte order mark."""

    def __call__(self) -> dict[str, Any]:
        return _layer(_read_toml(Path(path))) if (path := self.current_state.get("config")) else {}


def _layer(values: dict[str, Any]) -> dict[str, Any]:
    """One source's values. `--model M` means M, whatever a lower source chose for one profile."""
    if unknown := sorted(values.keys() - Settings.model_fields.keys()):
        raise ZhudagError(f"Unknown setting {unknown[0]!r}. The settings are: {', '.join(Settings.model_fields)}.")
    tables = {table: _properties(table, values[table]) for table in values.keys() & _TABLES}
    return ({"ocr_model": None, "typed_model": None} if "model" in values else {}) | values | tables


def _properties(name: str, table: object) -> dict[str, str]:
    """TOML reads `sasl.password = "x"` as a table within the table. Quoted or not, it means one property."""

    def flatten(path: list[str], value: object) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from flatten([*path, key], inner)
        elif isinstance(value, list):
            yield ".".join(path), ",".join(map(str, value))
        else:
            yield ".".join(path), str(value).lower() if isinstance(value, bool) else str(value)

    if not isinstance(table, dict):
        raise ZhudagError(f"The setting {name!r} is a table of properties. Put them under a line [{name}].")
    return dict(flatten([], table))


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ZhudagError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise ZhudagError(f"The settings file {path} is not TOML in UTF-8: {error}.") from None
