"""The names under which pages are cited as witnesses."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from zhudag.ingest.document import InputPage
from zhudag.messages import printable
from zhudag_events import Page


def named_by_file(inputs: Iterable[Path]) -> Callable[[InputPage], Page]:
    """Gives each page of these inputs the volume and label by which an editor can find it, as in `lhasa/v1.txt`, 12.

    Editions are told apart by their folders, which a volume's usual name leaves out. A record keeps the names it has.
    """
    given = set(inputs)

    @lru_cache(1)
    def shortened(name: str) -> str:
        """From the last two parts of the input's path on."""
        file = Path(name)
        root = next((path for path in (file, *file.parents) if path in given), file)
        parts = file.parts[max(len(root.parts) - 2, 0) :]
        return printable("/".join(part for part in parts if part not in (file.anchor, "..")))

    def named(entry: InputPage) -> Page:
        page, file = entry.page, shortened(entry.name)
        if entry.is_record:
            return page if page.volume else page.model_copy(update={"volume": file})
        return page.model_copy(update={"volume": file, "label": page.label or str(page.position)})

    return named
