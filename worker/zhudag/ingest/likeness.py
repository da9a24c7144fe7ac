"""Tell an edited volume from another that has taken its file names, by a sample of the phrases that it opens with."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from zhudag.ingest.document import InputError, RawPage
from zhudag.ingest.files import open_document
from zhudag.ingest.readers.dispatch import read_document

_OPENING_CHARACTERS = 20_000
_PHRASE = 6  # syllables: unrelated texts share few phrases so long, and one error in ten syllables leaves half
_SAMPLE = 32
_LEAST_SHARE = 0.25

_syllables = re.compile(r"[^\s\u0f01-\u0f14/]+").findall


def opening_phrases(files: Iterable[Path]) -> tuple[set[int], list[str]]:
    """The phrases' hashes, and the names of the files that it took."""
    text, names = "", dict[str, None]()
    for name, page in _pages(files):
        if page.strip():
            text, names[name] = f"{text} {page}", None
        if len(text) > _OPENING_CHARACTERS:
            break
    found = _syllables(text[:_OPENING_CHARACTERS])
    phrases = (" ".join(found[at : at + _PHRASE]) for at in range(len(found) - _PHRASE + 1))
    return {zlib.crc32(phrase.encode(errors="replace")) for phrase in phrases}, list(names)


def sample_of(phrases: set[int]) -> list[int]:
    """Empty if the text is too short to be known again."""
    return sorted(phrases)[:_SAMPLE] if len(phrases) >= _SAMPLE else []


def is_like(sample: Collection[int], phrases: set[int]) -> bool:
    """Where there is nothing to go by, as in a file that was emptied, it counts as the same."""
    return not phrases or len(phrases.intersection(sample)) >= _LEAST_SHARE * len(sample)


def _pages(files: Iterable[Path]) -> Iterator[tuple[str, str]]:
    for file in filter(Path.is_file, files):
        with suppress(InputError, OSError), open_document(file, None) as document:  # reported when its turn comes
            yield from ((file.name, item.text) for item in read_document(document) if isinstance(item, RawPage))
