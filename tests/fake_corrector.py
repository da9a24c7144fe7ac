"""A corrector that is quick and fails on demand. Run as a script, this is the `zhudag` command with it inside.

With REAL_MODEL set, the script keeps the real corrector, and only adds the faults.
"""

import os
import re
import signal
import sys
import time
from functools import partial
from types import SimpleNamespace

from zhudag.rules.terms import Terms, read_terms
from zhudag.sequences import chunks
from zhudag_events import Edit, EditEvent, Profile, profile_of, text_sha256

POISON = {"poison": IndexError("no such syllable")}


class FakeCorrector:
    """Skips English, holds Dzongkha back, and edits each of `slips`, which gives its replacement and its tier.

    By default it turns every ད into ང; version `next`, every པ too. Without a `confidence`, each edit has another, so
    that large events compress as badly as real ones. A page whose text is a key of `faults` raises that error.

    It reads `batch` pages ahead, or all. `on_batch` sees each batch but the plain pages on which a worker tries it.
    """

    label, terms = "", Terms([])

    def __init__(self, version="fake", faults=None, on_batch=None, slips=None, confidence=None, batch=sys.maxsize):
        self.version, self.faults, self.on_batch = version, faults or {}, on_batch
        self.slips = slips or dict.fromkeys("དཔ" if version == "next" else "ད", ("ང", "confident"))
        self.confidence, self.batch = confidence, batch
        self.releases, self.identity = {"ocr": version, "typed": version}, version

    @classmethod
    def load(cls, settings, **options):
        corrector = cls(settings.model or "fake", **options)
        if settings.protected:
            corrector.label = f"+{Terms(read_terms(settings.protected)).sha256[:6]}"
        return corrector

    def release_for(self, profile):
        return SimpleNamespace(witnesses=None)

    def start_processes(self):
        """It has none."""

    def correct_pages(self, pages):
        for batch in chunks(pages, self.batch):
            if self.on_batch and [page.id for page in batch] != ["ocr", "typed"]:
                self.on_batch(batch)
            yield from map(self.event, batch)

    def event(self, page):
        if page.text in self.faults:
            raise self.faults[page.text]
        edits = [self.edit(slip) for slip in re.finditer("|".join(self.slips), page.text)]
        reason = "not Tibetan" if page.text.startswith("English") else None
        return EditEvent(
            id=page.id,
            revision=page.revision,
            text_sha256=text_sha256(page.text),
            event_id=text_sha256(page.id + page.text),
            model=self.version,
            profile=Profile(name=profile_of(page.source)),
            error_rate=0.25,
            status="skipped" if reason else "edited" if edits else "clean",
            reason=reason,
            edits=edits,
            held_back="It is Dzongkha." if page.text.startswith("ཨིན") else None,
        )

    def edit(self, slip):
        replacement, tier = self.slips[slip[0]]
        kind, confidence = "furniture" if replacement == "" else "spelling", self.confidence or 1 / (slip.start() + 1.1)
        change = *slip.span(), replacement
        return Edit.of(slip.string, change, kind=kind, stage="model", confidence=confidence, tier=tier)


def behave_as_asked(pages):
    time.sleep(len(pages) * float(os.environ.get("FAKE_SECONDS_A_PAGE", 0)))
    if any(page.text == "SIGTERM" for page in pages):
        os.kill(os.getpid(), signal.SIGTERM)


def arm_faults():
    """After SIGUSR1 the process is killed, and after SIGUSR2 frozen, at the worst moment: its events sent, its
    offsets not. It is also killed in the transaction whose events bring its total to KILLED_AT_EVENT."""
    from zhudag.stream.transactions import Transactions

    deliver, armed, left = Transactions._deliver, [], float(os.environ.get("KILLED_AT_EVENT", "inf"))

    def deliver_and_fail(self, outcomes):
        nonlocal left
        deliver(self, outcomes)
        if (left := left - sum(outcome.output is not None for outcome in outcomes)) <= 0:
            armed.append(signal.SIGKILL)
        if armed and any(outcome.output for outcome in outcomes):
            os.kill(os.getpid(), armed.pop())

    Transactions._deliver = deliver_and_fail
    signal.signal(signal.SIGUSR1, lambda *_: armed.append(signal.SIGKILL))
    signal.signal(signal.SIGUSR2, lambda *_: armed.append(signal.SIGSTOP))


def poison_the_real_corrector():
    from zhudag import Corrector

    correct_pages = Corrector.correct_pages

    def correct_or_fail(self, pages):
        for page, event in zip(pages := list(pages), correct_pages(self, pages), strict=True):
            if page.text in POISON:
                raise POISON[page.text]
            yield event

    Corrector.correct_pages = correct_or_fail


if __name__ == "__main__":
    from zhudag.cli import main
    from zhudag.corrector import loading

    arm_faults()
    if os.environ.get("REAL_MODEL"):
        poison_the_real_corrector()
    else:
        loading.load_releases = partial(FakeCorrector.load, faults=POISON, on_batch=behave_as_asked)
    main()
