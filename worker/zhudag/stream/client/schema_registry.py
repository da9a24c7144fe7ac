"""Schema ids, from a Confluent Schema Registry. This module is imported only where one is configured."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fastavro
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError
from fastavro.types import Schema as AvroSchema

from zhudag.errors import ZhudagError
from zhudag.stream.client.config import REQUEST_SECONDS
from zhudag.stream.monitoring.log import redact
from zhudag_events import DecodeError, UnknownSchemaError
from zhudag_events.codec import LIKELY_SCHEMA_IDS

_SCHEMA_NOT_FOUND = 40403
_NUMBERS = {"timeout", "max.retries", "retries.wait.ms", "retries.max.wait.ms", "cache.capacity"}


class SchemaRegistry:
    """Both answers are kept, so a worker outlives an outage of the registry unless it meets a new schema."""

    def __init__(self, properties: dict[str, str]) -> None:
        self._schemas: dict[int, AvroSchema] = {}
        with _translate_errors("set up its client"):
            typed = {name: int(value) if name in _NUMBERS else value for name, value in properties.items()}
            self._client = SchemaRegistryClient({"timeout": REQUEST_SECONDS} | typed)

    def id_of(self, topic: str, schema: dict[str, Any]) -> int:
        """The schema is registered only if the topic's subject lacks it, so read access is enough after that."""
        subject, wanted = f"{topic}-value", Schema(json.dumps(schema), "AVRO")
        with _translate_errors(f"register the schema of {subject}"):
            try:
                known = self._client.lookup_schema(subject, wanted).schema_id
            except SchemaRegistryError as error:
                if error.http_status_code != 404:
                    raise
                known = None
            return int(self._client.register_schema(subject, wanted) if known is None else known)

    def schema_of(self, schema_id: int) -> AvroSchema:
        """Raises `DecodeError` only if the record is at fault: a registry that is down must cause no dead letters."""
        if schema_id not in self._schemas:
            self._schemas[schema_id] = self._fetch(schema_id)
        return self._schemas[schema_id]

    def _fetch(self, schema_id: int) -> AvroSchema:
        found = None
        if schema_id < 2**31:  # the registry's ids are signed
            with _translate_errors(f"fetch schema {schema_id}"):
                try:
                    found = self._client.get_schema(schema_id)
                except SchemaRegistryError as error:
                    if error.error_code != _SCHEMA_NOT_FOUND:
                        raise
        if found is None:
            failure = UnknownSchemaError if schema_id in LIKELY_SCHEMA_IDS else DecodeError
            raise failure(f"The schema registry has no schema {schema_id}. Check the registry's URL.")
        try:
            return fastavro.parse_schema(json.loads(found.schema_str or ""))
        except Exception as error:  # fastavro raises whatever a foreign schema trips it into
            raise DecodeError(f"Schema {schema_id} is not an Avro schema that stands alone.") from error


@contextmanager
def _translate_errors(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client lets its HTTP library's errors through
        raise ZhudagError(
            f"Schema registry: could not {action} ({redact(str(error) or type(error).__name__)})."
            " Check that it is up, and the `registry` settings."
        ) from None
