"""An export as a download. It is written to a temporary file first, so that a refusal never leaves half a file."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from zhudag.export import export_store
from zhudag.export.targets import volume_files
from zhudag.review.requests import ExportRequest
from zhudag.store import Store

_CHUNK_BYTES = 1 << 20


def download(store: Store, asked: ExportRequest) -> Response:
    stem = "protected" if asked.format == "terms" else asked.volume or "etexts"
    [path] = volume_files(Path(), asked.format, [stem + ("-pairs" if asked.format == "pairs" else "")])
    with ExitStack() as stack:
        file = cast(BinaryIO, stack.enter_context(tempfile.TemporaryFile()))
        options = asked.model_dump(exclude={"volume"})
        export_store(store, file, volumes=[asked.volume] if asked.volume else [], **options)
        stack.pop_all()
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(path.name)}"}
    return StreamingResponse(_chunks(file), media_type="application/octet-stream", headers=headers)


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
