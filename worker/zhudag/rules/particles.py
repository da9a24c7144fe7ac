"""Particles whose form the letter before them decides, as in ཆོས་ཀྱི, དམག་གི and ལམ་གྱི."""

from collections.abc import Iterator

import numpy as np

from zhudag.rules.checking import Checked
from zhudag.rules.protection import Guard
from zhudag.rules.spelling import Verdict
from zhudag.text.alphabet import SHAD
from zhudag.text.view import Gap

# Each form, and the final letters that it follows. After a vowel the forms vary, and a final letter may have been lost.
_FAMILIES = (
    {"ཀྱི": "དབས", "གི": "གང", "གྱི": "ནམརལ"},
    {"ཀྱིས": "དབས", "གིས": "གང", "གྱིས": "ནམརལ"},
    {"ཀྱང": "གདབས", "ཡང": "ངནམརལ"},
    {"ཏུ": "གབ", "དུ": "ངདནམརལ", "སུ": "ས"},
    {"ཏེ": "ནརལས", "དེ": "ད", "སྟེ": "གངབམ"},
    {"ཅིང": "གདབ", "ཞིང": "ངནམརལ", "ཤིང": "ས"},
)
_WORDS = {"སུ", "དེ", "ཤིང"}  # who, that and wood, which follow any letter
_AFTER_DA_DRAG = {"ཀྱང", "ཏུ", "ཅིང"}  # right after ན, ར and ལ where a ད once followed, which spelling no longer shows
_RIGHT_FORM = {
    (written, final): form
    for family in _FAMILIES
    for written in family.keys() - _WORDS
    for form, finals in family.items()
    for final in finals
    if form != written and not (written in _AFTER_DA_DRAG and final in "ནརལ")
}
_PARTICLES = {written for written, _ in _RIGHT_FORM}

# How often proofreaders made the same change in typed text. The rest of the time, the print itself has that form.
_CONFIDENCE = {"ཀྱི": 0.6, "གི": 0.6, "གྱི": 0.6, "ཏུ": 0.35, "ཀྱིས": 0.3, "གིས": 0.3, "གྱིས": 0.3}
_OTHER_CONFIDENCE = 0.1

_KEEP_DA_DRAG = {"རྐྱེན", "མཐར", "ཟིལ"}  # before ཀྱིས
_ENDS_PHRASE = {"ནས", "ལས", "པས", "བས", "དེས", "འདིས", "ཀྱིས", "གིས", "གྱིས", "ཡིས", "དང", "ཡང", "ཀྱང", "ཞིག", "ཅིག", "ཤིག"}
# The same spellings are also words: གི་ཝང is a medicine, གྱིས is "do!", and དུ is "how many" or smoke.
_A_WORD_BEFORE = {
    "གི": {"ཝང", "ཝཾ", "ཝམ", "ཧང", "གུ", "ལིང"},
    "གྱི": {"ན", "ནར", "ལིང"},
    "གྱིས": {SHAD, "ཤིག", "ལ", "དང", "ཤིང", "ཞེས", "ཨང"},
    "དུ": {"མ", "མའི", "མས", "མར", "མའོ", "བ", "བའི", "བས", "ཙམ", "ཞིག", "ཡོད", "ཡིན", "ཞེ"},
}
# These are more often words (again, field), and surely particles only before a negation or at a clause's end.
_A_PARTICLE_BEFORE = {"ཡང": {"མ", "མི", "མེད", "མིན"}, "ཞིང": {SHAD}}


def wrong_particles(checked: Checked) -> Iterator[tuple[int, str, float]]:
    """Each token that is the wrong form after its host, the right one, and the confidence that the page has that."""
    tokens, gap = checked.view.tokens, checked.view.gap
    plain = (checked.verdict == Verdict.LEGAL) & (checked.guard == Guard.NONE)
    follows = plain & np.roll(plain & ((gap == Gap.TSHEG) | (gap == Gap.LINE)), 1)
    for t in (t for t, token in enumerate(tokens) if token in _PARTICLES and follows[t]):
        host, written, after = tokens[t - 1], tokens[t], SHAD if gap[t] == Gap.END else tokens[t + 1]
        form = _RIGHT_FORM.get((written, host[-1])) if len(host) > 1 and host not in _ENDS_PHRASE else None
        is_word = after in _A_WORD_BEFORE.get(written, ()) or after not in _A_PARTICLE_BEFORE.get(written, (after,))
        if form and not is_word and not (written == "ཀྱིས" and host in _KEEP_DA_DRAG):
            yield t, form, _CONFIDENCE.get(written, _OTHER_CONFIDENCE)
