"""Tell ACIP from Wylie. Both write Tibetan in Latin letters, and each garbles the other."""

import re

_COMMENT = re.compile(r"\[[^\[\]]*\]")


def is_acip(text: str) -> bool:
    """ACIP's vowels are capitals. In Wylie only the long vowels of Sanskrit are."""
    text = _COMMENT.sub("", text)
    return sum(map(text.count, "AEOU")) > 4 * sum(map(text.count, "aeou")) + 1
