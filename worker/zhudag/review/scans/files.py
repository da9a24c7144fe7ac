"""Reads image files and PDFs, and turns their pages into what a browser can show."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from PIL import ExifTags, Image, ImageOps

from zhudag.errors import ZhudagError

BROWSER_TYPES = {".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".webp": "image/webp"}
IMAGE_SUFFIXES = frozenset([*BROWSER_TYPES, ".tif", ".tiff", ".jp2", ".bmp", ".gif"])

_FORMATS = ["TIFF", "JPEG2000", "BMP", "GIF", "JPEG", "PNG", "WEBP"]
_LONGEST_SIDE = 6000  # pixels; a larger image is scaled down
_PDF_PIXELS = 5_000_000  # about 230 dpi for A4, and 3,900 pixels across a pecha
_PDFIUM = threading.Lock()  # it may not be called from two threads, even for different documents


class NoScanError(ZhudagError):
    """No scan is known to be this page's, or it cannot be read. The message is for the reviewer."""


class Scan(NamedTuple):
    file: Path
    frame: int = 0  # the page of a PDF or of a multi-page TIFF


def is_pdf(file: Path) -> bool:
    return file.suffix.lower() == ".pdf"


def count_frames(file: Path) -> int:
    if is_pdf(file):
        with _opened_pdf(file) as pdf:
            return len(pdf)
    with opened_image(file) as image:
        return int(getattr(image, "n_frames", 1))


def text_layer(scan: Scan) -> str:
    """Empty if the PDF has no such page."""
    with _opened_pdf(scan.file) as pdf:
        return str(pdf[scan.frame].get_textpage().get_text_range()) if scan.frame < len(pdf) else ""


def exif_orientation(image: Image.Image) -> int | None:
    """None if it is to be shown as it is stored."""
    tag = Image.Image.getexif(image).get(ExifTags.Base.Orientation)  # a PNG's own method decodes the whole image
    return tag if tag in range(2, 9) else None


def render(scan: Scan, obeys_tag: bool = True) -> tuple[bytes, str]:
    """The image's bytes and media type. The tag is its EXIF orientation, which browsers obey only in some formats."""
    if media_type := BROWSER_TYPES.get(scan.file.suffix.lower()):
        with opened_image(scan.file) as image:
            if not exif_orientation(image):
                return scan.file.read_bytes(), media_type
            return _encoded(ImageOps.exif_transpose(image) if obeys_tag else image)
    if is_pdf(scan.file):
        with _opened_pdf(scan.file) as pdf:
            width, height = (page := pdf[scan.frame]).get_size()
            scale = min((_PDF_PIXELS / (width * height)) ** 0.5, _LONGEST_SIDE / max(width, height))
            with closing(page.render(scale=scale)) as bitmap:
                copy = bitmap.to_pil().copy()
        return _encoded(copy)
    with opened_image(scan.file) as image:
        image.seek(scan.frame)
        return _encoded(image)


def _encoded(image: Image.Image) -> tuple[bytes, str]:
    is_bilevel, out = image.mode == "1", BytesIO()
    if image.mode.startswith("I"):  # 16 bits, which converting would clip to white
        image = image.convert("I").point(lambda value: value / 256).convert("L")
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if not is_bilevel or max(image.size) > _LONGEST_SIDE:
        image = image.convert("L" if image.mode in ("1", "L") else "RGB")
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    if is_bilevel:
        image.save(out, "PNG", compress_level=1)
    else:
        image.save(out, "JPEG", quality=90)
    return out.getvalue(), "image/png" if is_bilevel else "image/jpeg"


@contextmanager
def _opened_pdf(file: Path) -> Iterator[pypdfium2.PdfDocument]:
    with _PDFIUM, _readable(file), closing(pypdfium2.PdfDocument(file)) as pdf:
        yield pdf


@contextmanager
def opened_image(file: Path) -> Iterator[Image.Image]:
    with _readable(file), Image.open(file, formats=_FORMATS) as image:
        yield image


@contextmanager
def _readable(file: Path) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise NoScanError(f"{file.name} has too many pixels to show. Save a smaller copy.") from None
    except (OSError, EOFError, ValueError, SyntaxError, pypdfium2.PdfiumError):
        raise NoScanError(f"{file.name} cannot be read. Check that the file is whole and not locked.") from None
