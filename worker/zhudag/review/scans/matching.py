"""Which scan is a page's. A wrong scan would make an editor type wrong text, so every doubt gives none.

In order: the PDF that the page was read from; an image named like the page's label or its file; the image at the page's
position. Names such as 0001.tif recur in every book, so the folder must also be this volume's.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

from rapidfuzz.distance import Indel, LCSseq
from sqlalchemy import ColumnElement, Connection, Row, select

from zhudag.messages import plural
from zhudag.review.scans.files import IMAGE_SUFFIXES, NoScanError, Scan, count_frames, is_pdf, text_layer
from zhudag.review.scans.folder import ScanFolder, name_key
from zhudag.review.scans.links import image_group
from zhudag.store.keys import number_of
from zhudag.store.page_state import PageState, load_state, pages_in_order
from zhudag.store.queries import volume_names
from zhudag.store.tables import pages, volumes

_MOST_TRIED = 20  # PDFs that are opened though their names do not fit, and other volumes' pages that are compared
_COMPARED = 3000  # characters of a page
_ENOUGH_TO_COMPARE = 30
_IN_TEXT_LAYER = 0.9  # the share of a page's characters that its PDF has, in order
_SAME_PAGE = 0.7  # the likeness of two readings of one scan
_HASHED = re.compile(r"(.+)-([0-9a-f]{12})")
_PLAIN_FOLDERS = frozenset(["images", "image", "img", "scans", "pages", "ocr", "hocr", "text", "txt", "xml", "page"])
_REMEDY = "Put each volume's scans in a folder that has the volume's name."


def find_scan(connection: Connection, state: PageState, folder: ScanFolder) -> Scan:
    """Raises NoScanError, which says why there is none."""
    match = _ScanMatch(connection, state, folder)
    return match.in_own_pdf() or match.by_name() or match.by_position()


class _ScanMatch:
    def __init__(self, connection: Connection, state: PageState, folder: ScanFolder) -> None:
        self.connection, self.folder, self.index = connection, folder, folder.index()
        self.page, self.volume = state.page, state.volume
        self.names = _names_of(state.volume)

    def in_own_pdf(self) -> Scan | None:
        """The one with the hash that the volume is named by, or else with this page's text at this page's number."""
        document, _, number = self.page.id.rpartition("#")
        if not (self.index.pdfs and number.isdecimal() and int(number) and self.page.source in ("pdf", "ocr")):
            return None
        names = self.names | _names_of(document)
        pdfs = sorted(self.index.pdfs, key=lambda pdf: name_key(pdf.name) not in names)[:_MOST_TRIED]
        hashed, sample = _HASHED.fullmatch(document), self._page_with_text(document)
        for pdf in pdfs:
            with suppress(NoScanError):  # an unreadable PDF hides no other
                fits = sample and _is_within(sample[1], _letters(text_layer(Scan(pdf, sample[0] - 1))))
                if fits or (hashed and self.folder.sha256(pdf).startswith(hashed[2])):
                    return Scan(pdf, int(number) - 1)
        return None

    def by_name(self) -> Scan | None:
        label, file = _label_of(self.page.label), self._files.get(self.page.id)
        if label and (not label.isdecimal() or self._numbers_are_names()):
            sharing = [row.id for row in self._rows if _label_of(row.label) == label]
            if image := self._named(label, pages.c.label == self.page.label):
                if len(sharing) == 1:
                    return Scan(image)
                if len(sharing) == count_frames(image):
                    return Scan(image, sharing.index(self.page.id))
        if file and list(self._files.values()).count(file) == 1:
            same_file = pages.c.id.endswith("/" + self.page.id.rpartition("/")[2], autoescape=True)
            if image := self._named(file, same_file):
                return Scan(image)
        return None

    def by_position(self) -> Scan:
        missing = NoScanError(f"No scan is named like {self.page.label or self._files.get(self.page.id, 'this page')}.")
        if Path(self.page.label or "").suffix.lower() in IMAGE_SUFFIXES:
            raise missing
        position, last = self._position
        books = [*self.index.folders, *self._files_of_many_pages()]
        if len({*books, *self.index.pdfs}) > 1:  # among several books, one that is as long as this may be any other
            books = [book for book in books if book == self.folder.path or self.names & self._names_in(book)]
        own = self._own(books, lambda: self._as_long_elsewhere(position))
        reason = f"No scans were found for this volume. {_REMEDY}"
        found = []
        for book in own[:_MOST_TRIED]:
            if images := self.index.folders.get(book):
                if self._has_named_pages(images):
                    raise missing
                count, image = len(images), _numbered([same[0] for same in images.values()], position, last)
                scan = image and Scan(image)
            else:
                count = count_frames(book)
                scan = Scan(book, position - 1) if count == last else None
            found += [scan] if scan else []
            counts = f"{plural(count, 'scan')} for {plural(last, 'page')}"
            reason = f"{book.name} has {counts}, so their order does not tell which this is."
        if len(found) != 1:
            raise NoScanError(f"Several sets of scans fit this volume. {_REMEDY}" if found else reason)
        return found[0]

    def _named(self, name: str, namesakes: ColumnElement[bool]) -> Path | None:
        key = name_key(name)
        others = select(pages.c.id).where(namesakes, pages.c.volume != number_of(self.volume)).limit(_MOST_TRIED)
        if key not in self.index.folders_with:
            return None
        places = {folder for each in self._keys for folder in self.index.folders_with.get(each, [])}
        folders = [self.index.folders[f] for f in self._own(places, lambda: self.connection.scalars(others).all())]
        images = [image for folder in folders for image in folder.get(key, [])]
        held = self._keys & {each for folder in folders if key in folder for each in folder}
        if any(key not in folder and held & folder.keys() for folder in folders):  # two books, of which one is longer
            raise NoScanError(f"Several folders have scans that are named like this volume's pages. {_REMEDY}")
        exact = [image for image in images if name in (image.name, image.stem)]
        images = exact or [image for image in images if image.stem == Path(name).stem] or images
        if len({image.with_suffix("") for image in images}) > 1:  # one scan may be there in two formats
            raise NoScanError(f"Several scans are named like {name}. {_REMEDY}")
        return next(iter(images), None)

    def _own(self, places: Iterable[Path], rivals: Callable[[], Iterable[str]]) -> list[Path]:
        """The folders or files named most like the volume. `rivals` are other volumes' pages that they would fit too.

        One that is named like no volume is taken unless a rival has another text, and so needs another scan.
        """
        claims = {}
        for place in places:
            if self._is_of_another_image_group(place):
                continue
            names = self._names_in(place)
            theirs = Counter(volume for name in names for volume in self._other_volumes.get(name, []))
            claims[place] = len(names & self.names), max(theirs.values(), default=0)
        best = max((own for own, theirs in claims.values() if own >= theirs), default=0)
        chosen = sorted(place for place, (own, theirs) in claims.items() if own == best >= theirs)
        if any(claims[place][1] == best for place in chosen) and not all(map(self._reads_alike, rivals())):
            raise NoScanError(f"Another volume's page would fit the same scan. {_REMEDY}")
        return chosen

    def _names_in(self, place: Path) -> set[str]:
        """The parts of a path, from the folder above `--images` down, as in `book/images`, and their image groups."""
        root = self.folder.path
        parts = [root.parent.name, root.name, *place.relative_to(root.parent).parts]
        return {name_key(name) for part in parts for name in (part, image_group(part)) if name}

    def _is_of_another_image_group(self, place: Path) -> bool:
        own, named = image_group(self.volume), image_group(place.relative_to(self.folder.path.parent).as_posix())
        return bool(own and named and name_key(own) != name_key(named))

    def _reads_alike(self, other_page: str) -> bool:
        own, other = _letters(self.page.text), _letters(load_state(self.connection, other_page).page.text)
        return len(own) >= _ENOUGH_TO_COMPARE and Indel.normalized_similarity(own, other) >= _SAME_PAGE

    def _as_long_elsewhere(self, position: int) -> list[str]:
        """The pages at this position in the other volumes that have as many pages."""
        alike = volumes.c.pages == len(self._rows), volumes.c.name != self.volume
        keys = self.connection.scalars(select(volumes.c.key).where(*alike).limit(_MOST_TRIED)).all()
        nth = select(pages.c.id).order_by(pages.c.place).offset(min(position, len(self._rows)) - 1).limit(1)
        return [self.connection.execute(nth.where(pages.c.volume == key)).scalar_one() for key in keys]

    def _files_of_many_pages(self) -> list[Path]:
        """A page that was read from a PDF is shown only from that PDF."""
        only = self.folder.path
        index = self.index
        named = [index.folders[folder][name][0] for name in self.names for folder in index.folders_with.get(name, [])]
        files = [only] if only.is_file() else [*named, *index.pdfs]
        return [file for file in files if not (is_pdf(file) and self.page.source == "pdf")]

    def _numbers_are_names(self) -> bool:
        """A label such as 3 is a printed page number, and 0003.tif may be the third scan, of the title page."""
        labels = [row.label or "" for row in self._rows]
        if not all(map(str.isdecimal, labels)):
            return False
        folders = [self.index.folders[folder] for folder in self.index.folders_with.get(name_key(labels[0]), [])]
        return any(len(images) != len(labels) or images.keys() == set(map(name_key, labels)) for images in folders)

    def _has_named_pages(self, images: dict[str, list[Path]]) -> bool:
        """Then the folder goes by names, and a page that none fits has no scan."""
        labels = [label for row in self._rows if (label := _label_of(row.label)) and not label.isdecimal()]
        names = [*(labels if len(set(labels)) == len(labels) else []), *self._files.values()]
        return any(name_key(name) in images for name in names if name)

    def _page_with_text(self, document: str) -> tuple[int, str] | None:
        """The number and letters of this page or, if it is nearly blank, of its document's longest."""
        page = self.page
        if len(_letters(page.text)) < _ENOUGH_TO_COMPARE:
            own = pages.c.volume == number_of(self.volume), pages.c.id.startswith(f"{document}#", autoescape=True)
            longest = select(pages.c.id).where(*own).order_by(pages.c.characters.desc()).limit(1)
            page = load_state(self.connection, self.connection.scalar(longest) or page.id).page
        number, letters = page.id.rpartition("#")[2], _letters(page.text)
        return (int(number), letters) if number.isdecimal() and len(letters) >= _ENOUGH_TO_COMPARE else None

    @cached_property
    def _position(self) -> tuple[int, int]:
        """This page's, from 1, and the last page's. Pages that are missing from the store count too."""
        last = load_state(self.connection, self._rows[-1].id).page.position
        if self.page.position and last and last > len(self._rows):
            return self.page.position, last
        return [row.id for row in self._rows].index(self.page.id) + 1, len(self._rows)

    @cached_property
    def _rows(self) -> list[Row[Any]]:
        return list(self.connection.execute(pages_in_order(number_of(self.volume), "id", "label")))

    @cached_property
    def _keys(self) -> set[str]:
        labels = (_label_of(row.label) for row in self._rows)
        return {name_key(name) for name in (*labels, *self._files.values()) if name}

    @cached_property
    def _files(self) -> dict[str, str]:
        """The names of the pages that are a file each, by their ids."""
        ids = {row.id for row in self._rows}
        return {id: name for id in ids if (name := _file_of(id)) and not (id.endswith("#1") and f"{id[:-1]}2" in ids)}

    @cached_property
    def _other_volumes(self) -> dict[str, list[str]]:
        """By what their folders may be called."""
        found = defaultdict(list)
        for volume in set(volume_names(self.connection)) - {self.volume}:
            for name in _names_of(volume):
                found[name].append(volume)
        return found


def _numbered(images: list[Path], position: int, last: int) -> Path | None:
    """Where the images are numbered, one that is missing must not shift the rest."""
    numbers = [int(found[1]) for image in images if (found := re.search(r"(\d{1,18})\D*$", image.stem))]
    counts_pages = len(numbers) == len(images) and all(a < b for a, b in pairwise(numbers))
    if not counts_pages or numbers[-1] - numbers[0] >= 2 * last:
        is_one_series = len({re.sub(r"\d+[ab]?", "", image.stem.casefold()) for image in images}) == 1
        return images[position - 1] if len(images) == last and is_one_series else None
    if numbers[-1] - numbers[0] + 1 != last:
        return None
    return dict(zip(numbers, images, strict=True)).get(numbers[0] + position - 1)


def _label_of(label: str | None) -> str:
    return re.split(r"[/\\]", label or "")[-1].strip()


def _file_of(page_id: str) -> str:
    """The `p12` of `book/p12.hocr#1`, of `p12-3fa2c1d94be0#1` and of `book/p12`."""
    name = page_id.rpartition("/")[2].removesuffix("#1")
    hashed = _HASHED.fullmatch(name)
    if "#" in name or (hashed and not page_id.endswith("#1")):
        return ""
    return hashed[1] if hashed else re.sub(r"(\.[A-Za-z]\w{1,4}){1,2}$", "", name)


def _names_of(volume: str) -> set[str]:
    """What a folder of its scans may be called: any part of its path, without hash or ending, or its image group."""
    hashed = _HASHED.fullmatch(volume)
    parts = (hashed[1] if hashed else volume).split("/")
    names = {volume, *parts, PurePosixPath(parts[-1]).stem, image_group(volume) or ""}
    return {name_key(name) for name in names if name} - _PLAIN_FOLDERS


def _letters(text: str) -> str:
    return "".join(text.split())[:_COMPARED]


def _is_within(letters: str, layer: str) -> bool:
    """A text layer may have each glyph twice, as a shadow."""
    return len(layer) <= 2.5 * len(letters) and LCSseq.similarity(letters, layer) >= _IN_TEXT_LAYER * len(letters)
