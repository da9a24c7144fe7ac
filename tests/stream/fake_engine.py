"""A corrector that is quick and fails on demand. Run as a script, this is the `zhudag` command with it inside."""

import os
import re
import signal

from zhudag_events import Edit, EditEvent, Profile, profile_of, text_sha256


class FakeCorrector:
    """Turns every ད into ང. A page whose text is a key of `faults` raises that error."""

    def __init__(self, version="fake", faults=None, on_batch=None):
        self.version, self.faults, self.on_batch = version, faults or {}, on_batch

    def correct_pages(self, pages):
        pages = list(pages)
        if self.on_batch:
            self.on_batch(pages)
        return map(self.event, pages)

    def event(self, page):
        if page.text in self.faults:
            raise self.faults[page.text]
        change = {"original": "ད", "replacement": "ང", "kind": "spelling", "stage": "model", "tier": "confident"}
        edits = [
            Edit(start=slip.start(), end=slip.end(), confidence=1 / (slip.start() + 1.1), **change)
            for slip in re.finditer("ད", page.text)
        ]
        return EditEvent(
            id=page.id,
            revision=page.revision,
            text_sha256=text_sha256(page.text),
            event_id=text_sha256(page.id + page.text),
            model=self.version,
            profile=Profile(name=profile_of(page.source)),
            status="edited" if edits else "clean",
            edits=edits,
        )


def terminate_if_asked(pages):
    if any(page.text == "SIGTERM" for page in pages):
        os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    from zhudag.cli import main
    from zhudag.stream import routing

    routing.open_corrector = lambda settings: FakeCorrector(on_batch=terminate_if_asked)
    main()
