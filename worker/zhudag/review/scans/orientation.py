"""Fits line boxes to a photograph that has an EXIF orientation.

Some OCR programs obey that tag and others, such as Tesseract, read the pixels as they are stored. Their files do not
say which, so the ink decides: the boxes belong to the view in which they cover more of it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFilter, ImageOps, ImageStat

from zhudag.review.scans.files import BROWSER_TYPES, Scan, exif_orientation, opened_image
from zhudag_events import LineBox

_MEASURED = 600, 600  # pixels


class Orientation(NamedTuple):
    obeys_tag: bool = True
    boxes: list[LineBox] | None = None  # if the page's own do not fit the image as it is shown


def orient(scan: Scan, boxes: Sequence[LineBox]) -> Orientation:
    if not boxes or scan.file.suffix.lower() not in BROWSER_TYPES:  # readers of TIFF all obey the tag
        return Orientation()
    with opened_image(scan.file) as image:
        if not (tag := exif_orientation(image)):
            return Orientation()
        image.thumbnail(_MEASURED)
        stored, turned = image.convert("L"), ImageOps.exif_transpose(image).convert("L")
    if _ink_in(turned, boxes) >= _ink_in(stored, boxes):
        return Orientation()
    across, down = sum(box.right - box.left for box in boxes), sum(box.bottom - box.top for box in boxes)
    if across * stored.width > down * stored.height and boxes[0].top <= boxes[-1].top:
        return Orientation(obeys_tag=False)  # the lines are upright as stored: a camera that points down guesses
    return Orientation(boxes=[_turned(box, tag) for box in boxes])


def _ink_in(image: Image.Image, boxes: Sequence[LineBox]) -> float:
    """The mean strength of the edges in the boxes. Blank paper has none, and nor has a dark table under it."""
    mask, (width, height) = Image.new("L", image.size), image.size
    for box in boxes:
        corners = sorted((box.left * width, box.right * width)), sorted((box.top * height, box.bottom * height))
        ImageDraw.Draw(mask).rectangle(list(zip(*corners, strict=True)), fill=255)
    return float(ImageStat.Stat(image.filter(ImageFilter.FIND_EDGES), mask).mean[0])


def _turned(box: LineBox, tag: int) -> LineBox:
    left, top, right, bottom = box.left, box.top, box.right, box.bottom
    if tag >= 5:
        left, top, right, bottom = top, left, bottom, right
    if tag in (2, 3, 6, 7):
        left, right = 1 - right, 1 - left
    if tag in (3, 4, 7, 8):
        top, bottom = 1 - bottom, 1 - top
    return box.model_copy(update={"left": left, "top": top, "right": right, "bottom": bottom})
