"""Which scan each page gets, and that a doubtful page gets none."""

import io
import random
from pathlib import Path

import pypdfium2
import pytest
from PIL import ExifTags, Image, ImageDraw

from zhudag.errors import ZhudagError
from zhudag.ingest import read_pages
from zhudag.review.scans import ScanSource
from zhudag.review.scans.files import NoScanError
from zhudag_events import LineBox

LETTERS = "ཀཁགངཅཆཇཉཏཐདནཔཕབམཙཚཛཞཟའཡརལཤསཧ"


def prose(seed):
    rng = random.Random(seed)
    return "་".join("".join(rng.choices(LETTERS, k=3)) for _ in range(40))


@pytest.fixture
def scans(tmp_path):
    """`scans("a/1.tif", ...)` makes those images, and gives the folder that holds them."""

    def make(*names, frames=1):
        for name in names:
            (file := tmp_path / "scans" / name).parent.mkdir(parents=True, exist_ok=True)
            first, *rest = (Image.new("L", (10 + frame, 10)) for frame in range(frames))
            first.save(file, **({"save_all": True, "append_images": rest} if rest else {}))
        return tmp_path / "scans"

    return make


def fill(desk, volume, labels, ids=None, seed=None):
    ids = ids or [f"{volume}#{number}" for number in range(1, len(labels) + 1)]
    for position, (id, label) in enumerate(zip(ids, labels, strict=True), 1):
        desk.put(prose(f"{seed or volume} {position}"), id=id, volume=volume, label=label, position=position)
    return ids


def found(desk, folder, ids):
    source = ScanSource(folder)
    return [source.describe(desk.store, id).get("name") for id in ids]


@pytest.mark.parametrize(
    ("labels", "files", "expected"),
    [
        (["/tmp/x/a_1.jp2", "C:\\x\\A_2.TIF"], ["a_1.jpg", "a_2.tif", "a_0.tif"], ["a_1.jpg", "a_2.tif"]),
        (["1.tif", "2.tif"], ["1.tif", "3.tif"], ["1.tif", None]),
        (["1.tif", "2.tif"], ["1.jpg", "1.tif", "2.jpg", "2.png"], ["1.tif", "2.jpg"]),
        (["1b", "2a"], ["001a.png", "001b.png", "002a.png"], ["001b.png", "002a.png"]),
        (["1a", "1b", "2a"], ["1a.png", "2a.png", "cover.png"], ["1a.png", None, "2a.png"]),
        (["1a", "1b", "1a"], ["i1.png", "i2.png", "i3.png"], ["i1.png", "i2.png", "i3.png"]),
        (["i", "1", "2"], ["1.png", "2.png", "3.png"], ["1.png", "2.png", "3.png"]),
        (["2", "3"], ["1.png", "2.png"], ["1.png", "2.png"]),
        (["2", "3"], ["1.png", "2.png", "3.png", "4.png"], ["2.png", "3.png"]),
        ([None] * 3, ["p-8.png", "p-9.png", "p-10.png"], ["p-8.png", "p-9.png", "p-10.png"]),
        ([None] * 3, ["p0.png", "p2.png"], ["p0.png", None, "p2.png"]),
        ([None] * 3, ["p1.png", "p2.png", "p4.png"], [None] * 3),
        ([None] * 3, ["p1.png", "p2.png", "cover.png"], [None] * 3),
        ([None] * 2, ["p1.png", "p2.png", "p3.png"], [None] * 2),
        ([None] * 2, ["a/1.png", "a/2.png", "b/1.png", "b/2.png"], [None] * 2),
        ([None] * 2, ["a/1.png", "a/2.png", "b/1.png"], [None] * 2),
        ([None], ["letter.pdf", "b/1.png", "b/2.png"], [None]),
        ([None] * 2, ["1.png", "2.png", "letter.pdf"], ["1.png", "2.png"]),
        (["1.png", "2.png"], ["a/1.png", "b/1.png", "b/2.png"], [None] * 2),
        (["1.png", "2.png"], ["v/1.png", "b/1.png", "b/2.png"], ["1.png", None]),
    ],
)
def test_a_page_is_matched_by_its_label_or_else_its_position(desk, scans, labels, files, expected):
    assert found(desk, scans(*files), fill(desk, "v", labels)) == expected


def test_a_page_file_is_matched_by_its_name(any_desk, scans):
    volume = "ocr-3fa2c1d94be0"
    ids = fill(any_desk, volume, ["unknown", "unknown", None], [f"{volume}/p{n}.hocr#1" for n in (1, 2, 4)])
    assert found(any_desk, scans("p1.tif", "p3.tif", "p04.tif"), ids) == ["p1.tif", None, "p04.tif"]


@pytest.mark.parametrize("labels", [["1.png", "2.png"], [None, None]])
def test_a_volume_never_gets_another_s_scans(any_desk, scans, labels):
    one, two = fill(any_desk, "one-3fa2c1d94be0", labels), fill(any_desk, "W1-I0918-3fa2c1d94be0", labels)
    folder = scans("loose/1.png", "loose/2.png")
    assert "volume's name" in ScanSource(folder).describe(any_desk.store, one[0])["reason"]
    (folder / "loose").rename(folder / "one")
    assert found(any_desk, folder, one + two) == ["1.png", "2.png", None, None]
    assert found(any_desk, folder / "one", one + two) == ["1.png", "2.png", None, None]
    scans("W1-I0918/1.tif", "W1-I0918/2.tif")
    assert found(any_desk, folder, one + two) == ["1.png", "2.png", "1.tif", "2.tif"]


@pytest.mark.parametrize("labels", [["1.png", "2.png"], [None, None]])
def test_another_image_group_s_scans_are_not_taken_though_the_store_lacks_it(desk, scans, labels):
    assert found(desk, scans("W1-I0919/1.png", "W1-I0919/2.png"), fill(desk, "W1-I0918-a1", labels)) == [None, None]


def lined(turn=None):
    """A page with two lines of strokes, and their boxes, all turned one way."""
    page, boxes = Image.new("L", (300, 400), 255), []
    for start, (top, right) in enumerate([(30, 200), (90, 150)]):
        line = Image.new("L", page.size)
        ImageDraw.Draw(line).rectangle((20, top, right, top + 25), 255)
        for x in range(20, right, 6):
            ImageDraw.Draw(page).line((x, top, x, top + 25), 0, 2)
        line = line if turn is None else line.transpose(turn)
        sides = zip(("left", "top", "right", "bottom"), line.getbbox(), line.size * 2, strict=True)
        boxes.append(LineBox(start=start, end=start + 1, **{side: at / size for side, at, size in sides}))
    return page if turn is None else page.transpose(turn), boxes


@pytest.mark.parametrize("ocr", ["obeyed the tag", "ignored the tag", "ignored a wrong tag"])
@pytest.mark.parametrize(("tag", "turn"), [(3, "ROTATE_180"), (6, "ROTATE_90"), (8, "ROTATE_270")])
def test_a_photograph_is_shown_upright_with_its_boxes_on_its_lines(desk, tmp_path, ocr, tag, turn):
    (upright, expected), (turned, turned_boxes) = lined(), lined(Image.Transpose[turn])
    (exif := Image.Exif())[ExifTags.Base.Orientation] = tag
    (upright if "wrong" in ocr else turned).save(tmp_path / "1.jpg", exif=exif)
    boxes = turned_boxes if ocr == "ignored the tag" else expected
    desk.put("ཀཁ", label="1.jpg", boxes=boxes)
    source = ScanSource(tmp_path)
    shown = Image.open(io.BytesIO(source.image(desk.store, "v/1")[0]))
    assert (shown.size, dict(shown.getexif()), shown.getpixel((20, 40)) < 99) == (upright.size, {}, True)
    fitted = source.describe(desk.store, "v/1")["boxes"] or boxes
    assert [dict(box) for box in fitted] == [pytest.approx(dict(box)) for box in expected]


def test_two_readings_of_one_book_share_its_scans(desk, scans):
    ids = [*fill(desk, "first", ["1.png"], seed="book"), *fill(desk, "second", ["1.png"], seed="book")]
    assert found(desk, scans("1.png"), ids) == ["1.png", "1.png"]


@pytest.mark.parametrize(("file", "label"), [("book.tif", "book.tif"), ("v.tif", None), ("v.pdf", None)])
def test_a_file_of_many_pages(desk, scans, file, label):
    ids, folder = fill(desk, "v", [label] * 3), scans(file, frames=3)
    for source in (ScanSource(folder), ScanSource(folder / file)):
        sizes = [Image.open(io.BytesIO(source.image(desk.store, id)[0])).size for id in ids]
        assert [round(10 * width / height) for width, height in sizes] == [10, 11, 12]
    assert found(desk, scans(file, frames=4), ids) == [None] * 3


def write_pdf(path, *texts):
    pdf = pypdfium2.PdfDocument.new()
    for text in texts:
        page = pdf.new_page(2000, 100)
        if text:
            line = pypdfium2.raw.FPDFPageObj_NewTextObj(pdf, b"Helvetica", 10)
            letters = (pypdfium2.raw.FPDF_WCHAR * (len(text) + 1))(*map(ord, text))
            pypdfium2.raw.FPDFText_SetText(line, letters)
            pypdfium2.raw.FPDFPage_InsertObject(page, line)
            page.gen_content()
    pdf.save(path)


def test_a_pdf_is_known_by_its_text_whatever_it_is_called(any_desk, tmp_path):
    texts = ["".join(random.Random(n).choices("abcdefghijklmnop", k=200)) for n in range(3)]
    for number, text in enumerate([texts[0], "", texts[1]], 1):
        any_desk.put(text, id=f"book#{number}", volume="book", source="pdf", position=number)
    ids = ["book#1", "book#2", "book#3"]
    write_pdf(tmp_path / "book.pdf", texts[2], texts[0], "")
    (tmp_path / "broken.pdf").write_bytes(b"%PDF")
    assert found(any_desk, tmp_path, ids) == [None] * 3
    write_pdf(tmp_path / "renamed.pdf", texts[0], "", texts[1])
    assert found(any_desk, tmp_path, ids) == [f"renamed.pdf, page {number}" for number in (1, 2, 3)]


def test_a_pdf_as_it_is_read(desk):
    pdf = Path(__file__).parents[3].parent / "shared" / "cases" / "files" / "pdf-chromium-shadow.pdf"
    if not pdf.exists():
        pytest.skip("the cases are not there")
    pages = list(read_pages([pdf]))
    desk.store.add(pages)
    assert found(desk, pdf.parent, [pages[0].id]) == ["pdf-chromium-shadow.pdf, page 1"]


@pytest.mark.parametrize(
    ("mode", "white", "grey"),
    [("1", 1, None), ("I;16", 65535, 32768), ("CMYK", (0,) * 4, None), ("RGBA", (0,) * 4, None)],
)
def test_every_kind_of_tiff_is_shown(desk, tmp_path, mode, white, grey):
    [id] = fill(desk, "v", ["1.tif"])
    Image.new(mode, (20, 10), grey or white).save(tmp_path / "1.tif", compression="group4" if mode == "1" else None)
    shown = Image.open(io.BytesIO(ScanSource(tmp_path).image(desk.store, id)[0]))
    assert (shown.format in ("PNG", "JPEG"), shown.size) == (True, (20, 10))
    assert shown.convert("L").getpixel((5, 5)) == pytest.approx(128 if grey else 255, abs=2)


def test_nothing_outside_the_folder_is_given_out(desk, scans, tmp_path):
    folder = scans("in/1.png", "in/broken.tif", "private/2.png", "private/3.png")
    (folder / "in" / "broken.tif").write_bytes(b"II*\0")
    (folder / "in" / "2.png").symlink_to(folder / "private" / "2.png")
    (folder / "in" / "linked").symlink_to(folder / "private")
    ids = fill(desk, "v", ["1.png", "2.png", "../private/3.png", str(folder / "private" / "3.png"), "broken.tif"])
    source = ScanSource(folder / "in")
    (folder / "in" / "1.png").unlink()
    (folder / "in" / "1.png").symlink_to(folder / "private" / "2.png")  # after the folder was listed
    for id in ids:
        with pytest.raises(NoScanError):
            source.image(desk.store, id)


def test_a_folder_without_scans_is_refused(tmp_path):
    with pytest.raises(ZhudagError, match="holds no scans"):
        ScanSource(tmp_path)
    with pytest.raises(ZhudagError, match="There is no"):
        ScanSource(tmp_path / "none")


def test_image_links(desk, scans):
    desk.put("ཀ", label="a?b#c", position=7)
    desk.put("ཀ", id="v/2", label="2.png")
    source = ScanSource(scans("2.png"), "https://images.invalid/{volume}/{position:04}/{label}")
    assert source.describe(desk.store, "v/1")["link"] == "https://images.invalid/v/0007/a%3Fb%23c"
    assert source.describe(desk.store, "v/2")["name"] == "2.png"
    for template in ("javascript:{id}", "https://{label}/x", "https://images.invalid/{page}"):
        with pytest.raises(ZhudagError, match="image URL"):
            ScanSource(None, template)


@pytest.mark.parametrize(
    ("volume", "group"),
    [
        ("W22084-I0918-a1b2c3-3fa2c1d94be0", "I0918"),
        ("I1NLM2739_001-3fa2c1d94be0", "I1NLM2739_001"),
        ("mine/W1KG1/I1CZ35/v1/I1CZ35.parquet", "I1CZ35"),
        ("TI1461-India-3fa2c1d94be0", None),
    ],
)
def test_an_image_link_finds_the_image_group_in_the_volume_s_name(desk, volume, group):
    desk.put("ཀ", volume=volume, label="0494.tif")
    scan = ScanSource(None, "https://images.invalid/bdr:{image_group}::{label}").describe(desk.store, "v/1")
    assert scan.get("link") == (group and f"https://images.invalid/bdr:{group}::0494.tif")
