"""What adding pages did to the store's volumes, in words for the user."""

import shlex
from dataclasses import dataclass, field

from zhudag.messages import plural
from zhudag_events import Page

_LISTED = 3  # volumes named in one message
_INCOMPLETE = (
    "The new text of {} has pages missing, so it replaces nothing. Mend or remove the bad input, and read the whole"
    " volume again."
)


@dataclass
class VolumeReport:
    """Gathers over any number of calls of `Store.add`."""

    notes: list[str] = field(default_factory=list)
    added: list[str] = field(
        default_factory=list
    )  # new volumes that are named by content or path, and have no namesake
    waiting: set[str] = field(default_factory=set)  # volumes with a new text of which pages are missing
    revised: int = 0  # single pages that got a new text
    outranked: list[str] = field(default_factory=list)  # ids of single pages for which the store has a newer text
    refusals: int = 0  # volumes whose new text was not taken

    @property
    def shows_all(self) -> bool:
        """Whether the store shows every page that it was given."""
        return not (self.refusals or self.waiting or self.outranked)

    def replaced(self, volume: str, old: str, before: int, after: int, kept: int, left: int) -> None:
        note = f"Replaced the {plural(before, 'page')} of {old} with {plural(after, 'page')}"
        note += "." if volume == old else f", under the name {volume}."
        self.notes.append(note + _carried(kept, left))

    def inherited(self, volume: str, kept: int, left: int) -> None:
        self.notes.append(f"The files of {volume} were in the store under another name.{_carried(kept, left)}")

    def other_folder(self, volume: str, folder: str) -> None:
        self.refusals += 1
        self.notes.append(
            f"These pages are not stored, because {volume} holds other files, from the folder {folder}. To keep both,"
            f" give this folder another --id-prefix. To replace them, read it with --volume {shlex.quote(volume)}."
        )

    def beside(self, volume: str, others: list[str]) -> None:
        self.notes.append(
            f"Added the volume {volume} beside {_some(others)}, and replaced nothing. If it is a new text of"
            f" {'that volume' if len(others) == 1 else 'one of those'}, read it again with"
            f" --volume {shlex.quote(others[0]) if len(others) == 1 else 'and that name'}, and decisions carry over."
        )

    def duplicate(self, volume: str, other: str, *, merged: bool) -> None:
        self.notes.append(
            f"{volume} has the same text as the volume {other}, so it is not added again."
            if merged
            else f"{volume} has the same text as {other}. Both are kept, each with its own decisions. If they are one"
            " volume, remove the one without decisions: `zhudag store volumes` and `zhudag store remove NAME`."
        )

    def refused(self, volume: str) -> None:
        self.refusals += 1
        self.notes.append(
            f"The store keeps its text of {volume}, which differs from these files: they may be an old copy. To replace"
            f" it, read them again with --volume {shlex.quote(volume)}. To keep both, give --volume a new name."
        )

    def messages(self, *, finished: bool = True) -> list[str]:
        """Pages may still be on their way unless `finished`."""
        messages = list(self.notes)
        if self.added:
            messages.append(
                f"Added {plural(len(self.added), 'volume')}: {_some(self.added)}. To replace a volume's text instead,"
                " name it with --volume NAME; `zhudag store volumes` lists the names."
            )
        if self.revised:
            messages.append(f"{plural(self.revised, 'page')} got a new text under an id that the store had.")
        if finished and self.waiting:
            messages.append(_INCOMPLETE.format(_some(sorted(self.waiting))))
        if finished and self.outranked:
            messages.append(
                f"The store keeps a newer text for {plural(len(self.outranked), 'page')}, such as {self.outranked[0]}."
                " To show these instead, raise their `revision`, or read their whole volume with --volume NAME."
            )
        return messages


class PublishedVolumes:
    """What pages that go to Kafka will do to a store's volumes, as far as that is known without the store."""

    def __init__(self) -> None:
        self._unnamed: dict[str, None] = {}
        self._named: dict[str, bool] = {}  # and whether each is whole

    def note(self, page: Page) -> Page:
        if (version := page.volume_version) and page.volume:
            if version.named_by == "content":
                self._unnamed[page.volume] = None
            elif version.time:
                self._named[page.volume] = version.pages is not None or self._named.get(page.volume, False)
        return page

    def messages(self) -> list[str]:
        messages = []
        if self._unnamed:
            messages.append(
                f"A store adds {_some(list(self._unnamed))} beside the volumes that it has. To replace a volume's text"
                " instead, name it with --volume NAME; `zhudag store volumes` lists the names."
            )
        if whole := [name for name, is_whole in self._named.items() if is_whole]:
            messages.append(f"A store takes these pages as the whole of {_some(whole)}, in place of any earlier text.")
        if partial := [name for name, is_whole in self._named.items() if not is_whole]:
            messages.append(_INCOMPLETE.format(_some(partial)))
        return messages


def _carried(kept: int, left: int) -> str:
    note = f" Carried over {plural(kept, 'decision')}." if kept or left else ""
    return note + f" Set aside {left:,} whose passages have changed; they return if their passages do." * bool(left)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more
