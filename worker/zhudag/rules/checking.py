"""The rule check of a view: each token's verdict, and how it is protected."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zhudag.rules.protection import Guard, guards
from zhudag.rules.spelling import Verdict, verdicts
from zhudag.text.view import Indices, View


@dataclass(frozen=True)
class Checked:
    view: View
    verdict: NDArray[np.uint8]  # [T]
    guard: NDArray[np.uint8]  # [T]

    def cut(self, before: Indices) -> "Checked":
        """Start a token at each of these letters. A piece that turns out to be, say, an old spelling is protected."""
        view = self.view.cut(before)
        whole = self.view.token_of[view.first[:-1]]
        pieces = np.flatnonzero(np.bincount(whole)[whole] > 1).tolist()
        verdict = self.verdict[whole]
        verdict[pieces] = verdicts([view.tokens[t] for t in pieces])
        return _reconciled(view, verdict, self.guard[whole])


def check(view: View, texts: Sequence[str]) -> Checked:
    verdict = verdicts(view.tokens)
    return _reconciled(view, verdict, guards(view, verdict, texts))


def _reconciled(view: View, verdict: NDArray[np.uint8], guard: NDArray[np.uint8]) -> Checked:
    verdict[(verdict == Verdict.SANSKRIT) & (guard == Guard.SUGGEST)] = Verdict.FOREIGN_STACK
    guard[verdict >= Verdict.SANSKRIT] = Guard.KEEP
    return Checked(view, verdict, guard)
