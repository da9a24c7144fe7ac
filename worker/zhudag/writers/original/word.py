"""Word: edits become tracked changes, and flags become comments."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO
from itertools import count
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZipFile

from zhudag.errors import ZhudagError
from zhudag.ingest.readers.markup_events import xml_events, xml_tree
from zhudag.ingest.readers.zipped import member_at
from zhudag.sequences import spliced
from zhudag.writers.corrected import ReviewedEdit
from zhudag.writers.original.splices import Splice, in_whole_stacks
from zhudag.writers.tei import NOT_IN_XML
from zhudag_events import Edit

_AUTHOR = "zhudag"  # of what no reviewer has decided
_TYPES = "[Content_Types].xml"
_COMMENTS_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/package/2006/relationships"
_ID = re.compile(rb'(:id=["\'])(\d{1,9})')
_NOTE = re.compile(rb"<(?:[\w.-]+:)?(footnote|endnote)\s[^<>]*?:id=[\"'](\d+)")
_NOTE_MARK = re.compile(rb"(footnote|endnote)Reference\s[^<>]*?:id=[\"'](\d+).*?</(?:[\w.-]+:)?r\s*>", re.DOTALL)
# What is left of an earlier insertion on one side, where a new one divides it at its very end.
_EMPTIED = re.compile(rb"<(\w+:ins)\s[^<>]*(?<!/)></\1>(?=<\1\s)|(?<=:ins>)<(\w+:ins)\s[^<>]*(?<!/)></\2>")
_ROOT_END = re.compile(rb"<([\w:.-]+)([^<>]*)/>\s*\Z|</[^<>]+>\s*\Z")


@dataclass
class _Text:
    """A `w:t` element, by its bytes."""

    start: int  # of the element; or of its run, if only the run's properties come before it
    end: int  # likewise
    inner: tuple[int, int]
    run: bytes  # its run's start tag and properties
    opens_run: bool
    closes_run: bool
    insertion: bytes  # the start tag of the tracked insertion that its run is in, if there is one


class WordChanges:
    """Tracks the changes in each part of one file: first its notes, then its body. Call `comment_parts` last."""

    def __init__(self, package: ZipFile) -> None:
        self._package, self._comments = package, list[str]()
        parts = (package.read(name) for name in package.namelist() if name.endswith(".xml"))
        self._ids = count(1 + max((int(found[2]) for part in parts for found in _ID.finditer(part)), default=0))
        self._prefix = self._namespace = ""
        self._now = datetime.now(UTC)
        self._in_notes = defaultdict[tuple[bytes, ...], list[Edit]](list)  # the flags, by their note's kind and id

    def track(self, content: bytes, changes: Sequence[Splice], flags: Sequence[Splice]) -> bytes:
        texts = list(self._texts(content))
        ends = [text.inner[1] for text in texts]
        marks, notes = list(changes), list(_NOTE.finditer(content))
        for flag in flags:
            if notes:
                note = notes[bisect_left(notes, flag.start, key=lambda note: note.start()) - 1]
                self._in_notes[note.groups()].append(flag.edit)
                continue
            opening, closing = self._comment(flag.edit)
            marks += [flag._replace(end=flag.start, text=opening), flag._replace(start=flag.end, text=closing)]
        by_text = defaultdict(list)
        for mark in sorted(marks, key=lambda mark: (mark.start, mark.end, mark.edit.start, mark.edit.end)):
            by_text[bisect_left(ends, mark.end)].append(mark)
        rewritten = ((texts[number], own) for number, own in sorted(by_text.items()))
        content = spliced(content, ((text.start, text.end, self._split(content, text, own)) for text, own in rewritten))
        return _NOTE_MARK.sub(self._with_comments, _EMPTIED.sub(b"", content))

    def _with_comments(self, mark: re.Match[bytes]) -> bytes:
        """A note's flags go at its mark in the body, as LibreOffice cannot open a file with a comment in a note."""
        flags = self._in_notes.pop(mark.groups(), [])
        comments = (self._comment(flag, f"In the note, {flag.original.strip() or 'a place'}") for flag in flags)
        return mark[0] + "".join(opening + closing for opening, closing in comments).encode()

    def comment_parts(self) -> Iterator[tuple[str, bytes]]:
        """The members that must change or be added to hold the comments."""
        if not self._comments:
            return
        body_type, body = self._related("", "officeDocument") or ("", "word/document.xml")
        comments = "".join(self._comments)
        if (found := self._related(body, "comments")) and found[1] in self._package.namelist():
            yield found[1], self._with_child(found[1], comments)
            return
        names = (posixpath.join(posixpath.dirname(body), f"comments{number or ''}.xml") for number in count())
        name = next(name for name in names if name not in self._package.namelist())
        yield name, f'<w:comments xmlns:w="{self._namespace}">{comments}</w:comments>'.encode()
        yield _TYPES, self._with_child(_TYPES, f'<Override PartName="/{name}" ContentType="{_COMMENTS_TYPE}"/>')
        kind = posixpath.join(posixpath.dirname(body_type), "comments")  # Strict files have other addresses
        link = f'<Relationship Id="zhudag{next(self._ids)}" Type="{kind}" Target="{posixpath.basename(name)}"/>'
        if (listed := _relationships_of(body)) in self._package.namelist():
            yield listed, self._with_child(listed, link)
        else:
            yield listed, f'<Relationships xmlns="{_RELATIONSHIPS}">{link}</Relationships>'.encode()

    def _texts(self, content: bytes) -> Iterator[_Text]:
        """In the order of their bytes. A text box has runs within a run."""
        starts: list[tuple[int, int]] = []  # of each open element: its start tag, and its properties if it is a run
        for event in xml_events("The Word file", BytesIO(content)):
            if event.kind == "start":
                if not starts:
                    self._prefix = event.value.removesuffix(event.element)
                    self._namespace = event.attributes.get(f"xmlns:{self._prefix}"[:-1], "")
                starts.append((event.at, event.end))
            elif event.kind == "end":
                start, inner = starts.pop()
                if event.value == f"{self._prefix}rPr":
                    starts[-1] = starts[-1][0], event.end
                elif event.value == f"{self._prefix}t" and inner < event.at:
                    run_start, head_end = starts[-1]
                    opens = not content[head_end:start].strip()
                    closes = re.compile(rf"\s*</{re.escape(self._prefix)}r\s*>".encode()).match(content, event.end)
                    span = run_start if opens else start, closes.end() if closes else event.end
                    parent = content[slice(*starts[-2])]
                    insertion = parent if re.match(rb"<[^\s:>]*:?\bins[\s>]", parent) else b""
                    yield _Text(*span, (inner, event.at), content[run_start:head_end], opens, bool(closes), insertion)

    def _split(self, content: bytes, text: _Text, marks: list[Splice]) -> bytes:
        """Each piece of the text becomes a run of its own, with the properties that the whole had."""
        w, (done, end) = self._prefix, text.inner
        pieces = [] if text.opens_run else [f"</{w}r>"]
        for mark, following in zip(marks, [*(mark.start for mark in marks[1:]), end], strict=True):
            is_flag = mark.edit.replacement is None
            # Word shapes each run alone, and would show a lone vowel on a dotted circle.
            whole = mark if is_flag else in_whole_stacks(content, mark, done, following)
            pieces.append(self._run(text, "t", content[done : whole.start].decode()))
            pieces += [mark.text] if is_flag else self._tracked(text, content[whole.start : whole.end].decode(), whole)
            done = whole.end
        pieces += [self._run(text, "t", content[done:end].decode()), "" if text.closes_run else self._again(text.run)]
        return "".join(pieces).encode()

    def _tracked(self, text: _Text, old: str, change: Splice) -> Iterator[str]:
        """As in Word, a deletion goes within an earlier insertion, and an insertion divides that in two."""
        w = self._prefix
        for kind, element, letters in ("del", "delText", old), ("ins", "t", escape(change.text)):
            if letters:
                signed = self._signature(change.edit, next(self._ids))
                tracked = f"<{w}{kind} {signed}>{self._run(text, element, letters)}</{w}{kind}>"
                divides = text.insertion and kind == "ins"
                yield f"</{w}ins>{tracked}{self._again(text.insertion)}" if divides else tracked

    def _run(self, text: _Text, element: str, letters: str) -> str:
        name = self._prefix + element
        return letters and f'{self._again(text.run)}<{name} xml:space="preserve">{letters}</{name}></{self._prefix}r>'

    def _again(self, tags: bytes) -> str:
        """A tracked change, also one of a run's properties, needs a new id in each copy."""
        return _ID.sub(lambda found: b"%b%d" % (found[1], next(self._ids)), tags).decode()

    def _signature(self, edit: Edit, number: int) -> str:
        author, when = (edit.reviewer, edit.at) if isinstance(edit, ReviewedEdit) else (_AUTHOR, self._now)
        attributes = (
            f'w:author={quoteattr(NOT_IN_XML.sub("", author))} w:date="{when.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"'
        )
        return f"{self._identified(number)} {attributes}"

    def _identified(self, number: int) -> str:
        return ("" if self._prefix == "w:" else f'xmlns:w="{self._namespace}" ') + f'w:id="{number}"'

    def _comment(self, flag: Edit, subject: str = "This") -> tuple[str, str]:
        """Add a comment, and give the markup for the two ends of the text that it is about."""
        w, number = self._prefix, next(self._ids)
        remark = f"{subject} may be wrong ({flag.kind}, confidence {flag.confidence:.0%})."
        if readings := [alternative.replacement for alternative in flag.alternatives if alternative.replacement]:
            remark += f" Perhaps: {', '.join(readings)}"
        declared = f'xmlns:w="{self._namespace}" ' if w == "w:" else ""
        paragraph = f"<w:p><w:r><w:t>{escape(NOT_IN_XML.sub('', remark))}</w:t></w:r></w:p>"
        self._comments.append(f"<w:comment {declared}{self._signature(flag, number)}>{paragraph}</w:comment>")
        named = self._identified(number)
        reference = f"<{w}r><{w}commentReference {named}/></{w}r>"
        return f"<{w}commentRangeStart {named}/>", f"<{w}commentRangeEnd {named}/>{reference}"

    def _related(self, source: str, kind: str) -> tuple[str, str] | None:
        """The type of the first link of a kind from the member `source`, and the member that it leads to."""
        if (listed := _relationships_of(source)) in self._package.namelist():
            for link in xml_tree(listed, BytesIO(self._package.read(listed))).iter("Relationship"):
                if (address := link.get("Type", "")).endswith(f"/{kind}"):
                    return address, member_at(source, link.get("Target", ""))
        return None

    def _with_child(self, member: str, child: str) -> bytes:
        content = self._package.read(member) if member in self._package.namelist() else b""
        if not (end := _ROOT_END.search(content)):
            raise ZhudagError(f"Comments cannot be added to this file's {member}. Save it again from Word.")
        opening, closing = (b"<%b%b>" % (end[1], end[2]), b"</%b>" % end[1]) if end[1] else (b"", end[0])
        return content[: end.start()] + opening + child.encode() + closing


def _relationships_of(member: str) -> str:
    folder, name = posixpath.split(member)
    return posixpath.join(folder, "_rels", f"{name}.rels")
