"""Lay pages of text out in each format that zhudag reads, for the readers' tests and benchmark."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow
import pyarrow.parquet

from zhudag.writers.corrected import CorrectedPage
from zhudag.writers.tei import write_tei
from zhudag_events import Page

Pages = Sequence[str]


def text(pages: Pages) -> bytes:
    return "\f".join(pages).encode()


def json_lines(pages: Pages) -> bytes:
    records = ({"id": n, "source": "ocr", "volume": "v", "text": page} for n, page in enumerate(pages))
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def table(pages: Pages) -> bytes:
    csv.writer(out := io.StringIO()).writerows([("id", "volume", "text"), *((n, "v", p) for n, p in enumerate(pages))])
    return out.getvalue().encode()


def parquet(pages: Pages) -> bytes:
    """As BDRC's ocrv1 writes it, with the last image finished first."""
    rows = [{"img_file_name": f"I1{n}.tif", "line_texts": page.split("\n")} for n, page in enumerate(pages, 1000)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows[::-1]), out := io.BytesIO())
    return out.getvalue()


def tei(pages: Pages) -> bytes:
    write_tei(
        out := io.BytesIO(), "Title", (CorrectedPage(Page(id="-", source="typed", text=page), []) for page in pages)
    )
    return out.getvalue()


def hocr(pages: Pages) -> bytes:
    line = (
        "<span class='ocr_line'>\n <span class='ocrx_word' title='bbox 0 0 9 9; x_wconf 90'>{}</span>\n</span>".format
    )
    divs = (f"<div class='ocr_page'>{''.join(map(line, escape(page).splitlines()))}</div>\n" for page in pages)
    return f"<html><body>{''.join(divs)}</body></html>".encode()


def page_xml(page: str, image: str = "1.tif") -> bytes:
    """As Transkribus writes it, with the region's text after that of its lines."""
    reading = "<TextEquiv><Unicode>{}</Unicode></TextEquiv>".format
    lines = "".join(
        f'<TextLine><Coords points="0,{n} 100,{n + 1}"/>{reading(line)}</TextLine>'
        for n, line in enumerate(escape(page).splitlines())
    )
    about = f'imageFilename="{image}" imageWidth="100" imageHeight="100"'
    return f"<PcGts><Page {about}><TextRegion>{lines}{reading(escape(page))}</TextRegion></Page></PcGts>".encode()


def zipped(members: Mapping[str, str | bytes]) -> bytes:
    with ZipFile(out := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def export(pages: Pages) -> bytes:
    """Transkribus's zip file, with each page as PAGE-XML and as text."""
    texts = {f"book/txt/{n}.txt": page for n, page in enumerate(pages)}
    return zipped({"log.txt": "LOGFILE", **texts, **{f"book/page/{n}.xml": page_xml(p) for n, p in enumerate(pages)}})


def word_with(body: str, **notes: str) -> bytes:
    """`notes` has the XML within the parts `footnotes` and `endnotes`."""
    schemas = "http://schemas.openxmlformats.org"
    part = f'<w:{{0}} xmlns:w="{schemas}/wordprocessingml/2006/main">{{1}}</w:{{0}}>'.format

    def relationships(**targets: str) -> str:
        link = f'<Relationship Id="{{0}}" Type="{schemas}/officeDocument/2006/relationships/{{0}}" Target="{{1}}"/>'
        links = "".join(link.format(*target) for target in targets.items())
        return f'<Relationships xmlns="{schemas}/package/2006/relationships">{links}</Relationships>'

    kinds = {"document": "document.main"} | {name: name for name in notes}
    types = "".join(
        f'<Override PartName="/word/{name}.xml" '
        f'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"/>'
        for name, kind in kinds.items()
    )
    default = '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">{default}{types}</Types>',
            "_rels/.rels": relationships(officeDocument="word/document.xml"),
            "word/_rels/document.xml.rels": relationships(**{name: f"{name}.xml" for name in notes}),
            "word/document.xml": part("document", f"<w:body>{body}</w:body>"),
            **{f"word/{name}.xml": part(name, content) for name, content in notes.items()},
        }
    )


def word(pages: Pages) -> bytes:
    run = '<w:r><w:rPr><w:szCs w:val="32"/></w:rPr><w:t xml:space="preserve">{}</w:t></w:r>'.format
    paragraphs = ("</w:p><w:p>".join(map(run, escape(page).splitlines())) for page in pages)
    return word_with("<w:p>" + '<w:r><w:br w:type="page"/></w:r>'.join(paragraphs) + "</w:p>")


def epub(pages: Pages, **members: str) -> bytes:
    """A chapter for each page. `members` adds or replaces files in META-INF."""
    numbers = range(len(pages))
    items = "".join(f'<item id="c{n}" href="text/c%20{n}.xhtml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    container = '<container><rootfiles><rootfile full-path="book/content.opf"/></rootfiles></container>'
    files = {f"META-INF/{name}.xml": content for name, content in ({"container": container} | members).items()}
    files["book/content.opf"] = f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>"
    for number, page in enumerate(pages):
        body = "".join(f"\n  <p>{line}</p>" for line in escape(page).splitlines())
        files[f"book/text/c {number}.xhtml"] = f"<html><head><title>ཀ</title></head><body>{body}</body></html>"
    return zipped(files)


def pdf(pages: Pages, *, scanned: bool = False) -> bytes:
    """Its font shows each character as an M, and maps it to Unicode. A scan has an image, and its text is unseen."""

    def stream(content: str) -> str:
        return f"<</Length {len(content)}>>stream\n{content}\nendstream"

    codes = {character: f"{n:02X}" for n, character in enumerate(sorted(set().union(*pages) - {"\n"}), 33)}
    mapped = "".join(f"1 beginbfchar <{code}> <{ord(character):04X}> endbfchar\n" for character, code in codes.items())
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{5 + 2 * n} 0 R' for n in range(len(pages)))}]>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 4 0 R/Encoding<</Differences[33{'/M' * 223}]>>>>",
        stream(f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange\n{mapped}endcmap"),
    ]
    image = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q 3 Tr " if scanned else ""
    for page in pages:
        lines = "".join(f"<{''.join(map(codes.__getitem__, line))}> Tj T* " for line in page.splitlines())
        about = f"/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents {len(objects) + 2} 0 R"
        objects += [f"<</Type/Page/Parent 2 0 R{about}>>", stream(f"{image}BT /F 6 Tf 12 TL 9 780 Td {lines}ET")]
    out, places = io.StringIO(), ["0000000000 65535 f \n"]
    out.write("%PDF-1.4\n")
    for number, body in enumerate(objects, 1):
        places.append(f"{out.tell():010} 00000 n \n")
        out.write(f"{number} 0 obj\n{body}\nendobj\n")
    trailer = f"trailer<</Size {len(places)}/Root 1 0 R>>\nstartxref\n{out.tell()}\n%%EOF"
    return f"{out.getvalue()}xref\n0 {len(places)}\n{''.join(places)}{trailer}".encode()


FORMATS: dict[str, Callable[[Pages], bytes]] = {
    ".txt": text,
    ".md": text,
    ".jsonl": json_lines,
    ".csv": table,
    ".parquet": parquet,
    ".xml": tei,
    ".hocr": hocr,
    ".zip": export,
    ".docx": word,
    ".epub": epub,
    ".pdf": pdf,
}
