"""Moves decisions from replaced texts to wherever their passages are in the new ones.

A decision keeps its row, and so its reviewer, time and history. One whose passage has changed stays on the old text,
and is tried again whenever the volume gets another.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein
from sqlalchemy import Connection, Row, bindparam, insert, select, update

from zhudag.sequences import chunks
from zhudag.store.decisions.alignment import Alignment, FlatText, without_breaks
from zhudag.store.decisions.spans import Change, clash, in_syllables
from zhudag.store.page_state import PAGES_AT_ONCE, load_pages, page_order
from zhudag.store.tables import decisions
from zhudag.store.texts import TextKey
from zhudag_events import LINE_BREAKS

_SEARCHED = 200  # code points around each change of the text, in which passages from earlier texts are sought
_LIKENESS = 0.9  # of a line that has been edited


class Carried(NamedTuple):
    pages: set[bytes]  # whose decisions have changed
    kept: int
    left: int  # on the replaced texts, as their passages have changed


class _Place(NamedTuple):
    text: TextKey
    change: Change


class _Pages:
    """Stored texts in their order, and the decisions that were ever made on them."""

    def __init__(self, connection: Connection, keys: Iterable[TextKey]) -> None:
        pages = load_pages(connection, {key.text for key in keys})
        self.keys = sorted(keys, key=lambda key: page_order(pages[key.text]))
        self.texts = [pages[key.text].text for key in self.keys]
        self.flat = FlatText(self.texts)
        self.rows = _rows_on(connection, self.keys)


def carry_decisions(
    connection: Connection,
    before: Sequence[TextKey],
    after: Sequence[TextKey],
    earlier: Sequence[Sequence[TextKey]] = (),
) -> Carried:
    """`earlier` are older texts with decisions left on them. Those move only to where `after` differs from `before`."""
    sources = [keys for keys in (before, *earlier) if keys]
    decided = _rows_on(connection, before)
    standing = sum(_counts(row) for rows in decided.values() for row in rows)
    if not after or set(before) == set(after) or not (decided or earlier):
        return Carried(set(), standing if after else 0, 0 if after else standing)
    new = _Pages(connection, after)
    mover = _Mover(new)
    first = _Pages(connection, sources[0])
    alignment = Alignment(first.flat, new.flat)
    left = mover.move(first, alignment)
    searched = alignment.changed(_SEARCHED)
    for keys in sources[1:] if searched else ():
        old = _Pages(connection, keys)
        mover.move(old, Alignment(old.flat, new.flat, searched), alignment)
    mover.save(connection)
    return Carried(mover.pages, standing - left if before else mover.count, left)


def _rows_on(connection: Connection, keys: Sequence[TextKey]) -> dict[TextKey, list[Row[Any]]]:
    rows, wanted = defaultdict(list), set(keys)
    for some in chunks({key.page for key in keys}, PAGES_AT_ONCE):
        for row in connection.execute(select(decisions).where(decisions.c.page.in_(some)).order_by(decisions.c.id)):
            if (key := TextKey(row.page, row.text)) in wanted:
                rows[key].append(row)
    return dict(rows)


def _counts(row: Row[Any]) -> bool:
    return row.ended is None and row.verdict != "reviewed"


class _Mover:
    def __init__(self, new: _Pages) -> None:
        self._new = new
        self._standing = {  # what stands on each new text, by the id of its row
            key: {row.id: (row.verdict, Change.of(row)) for row in new.rows.get(key, ()) if row.ended is None}
            for key in new.keys
        }
        self._moves: list[dict[str, Any]] = []
        self._copies: list[dict[str, Any]] = []
        self.pages: set[bytes] = set()
        self.count = 0

    def move(self, old: _Pages, alignment: Alignment, latest: Alignment | None = None) -> int:
        """Returns how many standing decisions are left behind.

        For an earlier text, `latest` aligns the one that is being replaced. A decision then returns only with its line.
        """
        found: list[tuple[Row[Any], list[_Place]]] = []
        lost = []  # where the accepted changes are that stay behind
        left = 0
        for number, key in enumerate(old.keys):
            for row in (row for row in old.rows.get(key, ()) if row.verdict != "reviewed"):
                if places := list(self._places(old, number, row, alignment, latest)):
                    found.append((row, places))
                elif key not in self._standing and row.ended is None:
                    left += 1
                    lost += [old.flat.flat_offset(number, row.start)] * (row.verdict == "accepted")
        if latest is None:
            found += self._reviews(old, alignment, sorted(lost))
        for row, _ in found:
            self._standing.get(TextKey(row.page, row.text), {}).pop(row.id, None)
        there = {key: list(rows.values()) for key, rows in self._standing.items()}
        for row, places in found:
            if row.ended is None and any(_clashes(row.verdict, place.change, there[place.text]) for place in places):
                left += _counts(row) and any((row.verdict, p.change) not in there[p.text] for p in places)
            else:
                self._put(row, places)
        return left

    def save(self, connection: Connection) -> None:
        if self._moves:
            connection.execute(update(decisions).where(decisions.c.id == bindparam("row")), self._moves)
        if self._copies:
            connection.execute(insert(decisions), self._copies)

    def _put(self, row: Row[Any], places: list[_Place]) -> None:
        self.count += _counts(row)
        for number, (key, change) in enumerate(places):
            where = {"page": key.page, "text": key.text, **change._asdict()}
            if number:
                self._copies.append({name: value for name, value in row._asdict().items() if name != "id"} | where)
            elif any(getattr(row, name) != value for name, value in where.items()):
                self._moves.append({"row": row.id} | where)
            if row.ended is None:
                self._standing[key][-len(self._copies) if number else row.id] = row.verdict, change
            self.pages |= {row.page, key.page}

    def _places(
        self, old: _Pages, page: int, row: Row[Any], alignment: Alignment, latest: Alignment | None
    ) -> Iterator[_Place]:
        """One place; or several, for an accepted change that a new line or page break cuts."""
        new, text, change = self._new, old.texts[page], Change.of(row)
        start, end = (old.flat.flat_offset(page, offset) for offset in change[:2])
        # An insertion is found by the letter before it, unless it begins a line or a word: spaces come and go.
        previous, following = text[change.start - 1 : change.start], text[change.start : change.start + 1]
        begins = previous in LINE_BREAKS or (previous.isspace() and following.strip())
        back = int(start == end and change.start > 0 and not begins)
        anchor = min(start - back, old.flat.starts[page + 1] - 1)
        if (at := alignment.new_offset(anchor, max(end - start, 1), 1 if latest else _LIKENESS)) is None:
            return
        first, last = new.flat.line_around(at)
        if latest and latest.old_offset(first, last - first) is not None:  # the line was there all along
            return
        number, offset = new.flat.page_offset(at)
        shift = offset - old.flat.page_offset(anchor)[1]
        moved = change._replace(start=change.start + shift, end=change.end + shift)
        flat_moved = Change(start + at - anchor, end + at - anchor, 0, None)
        fits = 0 <= moved.start <= moved.end <= len(new.texts[number])
        fits = fits and new.texts[number][moved.start : moved.end] == text[change.start : change.end]
        in_flat = _passage(old.flat.text, Change(start, end, 0, None)) == _passage(new.flat.text, flat_moved)
        if fits and (in_flat or _passage(text, change) == _passage(new.texts[number], moved)):
            yield _Place(new.keys[number], moved)
        elif in_flat and start < end and row.verdict == "accepted":
            yield from self._cut(flat_moved.start, flat_moved.end, without_breaks(row.replacement))

    def _cut(self, start: int, end: int, replacement: str) -> Iterator[_Place]:
        flat = self._new.flat
        opcodes = Levenshtein.opcodes(flat.text[start:end], replacement)

        def in_replacement(at: int) -> int:
            step = next((step for step in opcodes if step.src_end > at - start), None)
            return min(step.dest_start + at - start - step.src_start, step.dest_end) if step else len(replacement)

        for first, last in pairwise(flat.cuts("line", start, end)):
            piece = replacement[in_replacement(first) if first > start else 0 : in_replacement(last)]
            if piece != flat.text[first:last]:
                page, offset = flat.page_offset(first)
                yield _Place(self._new.keys[page], Change(offset, offset + last - first, 0, piece))

    def _reviews(self, old: _Pages, alignment: Alignment, lost: list[int]) -> list[tuple[Row[Any], list[_Place]]]:
        """A new page counts as reviewed if it is one stretch of reviewed pages, with all that was accepted there."""
        reviews = [[row for row in old.rows.get(key, ()) if row.verdict == "reviewed"] for key in old.keys]
        places: dict[Row[Any], list[_Place]] = defaultdict(list)
        for key, (start, end) in zip(self._new.keys, pairwise(self._new.flat.starts), strict=True):
            if (at := alignment.old_offset(start, end - start)) is None:
                continue
            pages = range(bisect_right(old.flat.starts, at) - 1, bisect_left(old.flat.starts, at + end - start))
            standing = [row for page in pages for row in reviews[page] if row.ended is None]
            is_same = (old.flat.starts[pages.start], old.flat.starts[pages.start + 1]) == (at, at + end - start)
            if bisect_left(lost, at) == bisect_left(lost, at + end - start):
                for row in reviews[pages.start] if is_same else standing[:1] if len(standing) == len(pages) else ():
                    places[row].append(_Place(key, Change.of(row)))
        return list(places.items())


def _passage(text: str, change: Change) -> tuple[str, ...]:
    """What must be unchanged: the change's syllables, what ends them, and the syllables that a tsheg joins to them."""
    words = in_syllables(text, change)
    edges = text[max(words.start - 1, 0) : words.start], text[words.end : words.end + 1]
    return words.before, words.original, words.after, *map(str.strip, edges)


def _clashes(verdict: str, change: Change, others: Iterable[tuple[str, Change]]) -> bool:
    return any(
        change == other or (verdict == theirs == "accepted" and clash(change, other)) for theirs, other in others
    )
