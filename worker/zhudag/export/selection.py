"""Which of a page's changes an export applies."""

from typing import Literal

from zhudag.store.marks import Mark
from zhudag.store.proofs import Proof
from zhudag.store.spans import splice

Level = Literal["none", "accepted", "confident", "suggested"]

_UNDECIDED_TIERS = {"confident": ("confident",), "suggested": ("confident", "suggested")}


def applied(proof: Proof, level: Level) -> list[Mark]:
    """Never a rejected edit, and on a page marked as reviewed never one that no one has accepted."""
    tiers = () if proof.review else _UNDECIDED_TIERS.get(level, ())
    return [
        mark
        for mark in proof.marks
        if (mark.state == "accepted" and level != "none")
        or (mark.state == "open" and mark.edit is not None and mark.edit.tier in tiers)
    ]


def corrected(proof: Proof, marks: list[Mark]) -> str:
    return splice(proof.page.text, (mark.change for mark in marks))
