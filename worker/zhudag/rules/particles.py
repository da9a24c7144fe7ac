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
    {"ཀྱི": "དབས", "གི": "གང", "གྱི": "ནམརལ", "ཡི": ""},
    {"ཀྱིས": "དབས", "གིས": "གང", "གྱིས": "ནམརལ", "ཡིས": ""},
    {"ཀྱང": "གདབས", "ཡང": "ངནམརལ"},
    {"ཏུ": "གབ", "དུ": "ངདནམརལ", "སུ": "ས"},
    {"ཏེ": "ནརལས", "དེ": "ད", "སྟེ": "གངབམ"},
    {"ཅིང": "གདབ", "ཞིང": "ངནམརལ", "ཤིང": "ས"},
    {"ཅེས": "གདབ", "ཞེས": "ངནམརལས"},
    {f"{final}ོ": final for final in "གངདནབམརལས"},
)
# These follow any letter: who, that, wood, understand, year, two suffixes, and a ཞེས that proofreaders never change.
_WORDS = {"སུ", "དེ", "ཤིང", "གོ", "ལོ", "བོ", "མོ", "ཞེས"}
_AFTER_DA_DRAG = {"ཀྱང", "ཏུ", "ཅིང", "ཅེས"}  # right after ན, ར and ལ where a ད once followed, which is no longer spelt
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

# The hosts after which a form is right all the same: they keep a da-drag, or the two make a word.
_RIGHT_AFTER = {
    "ཀྱིས": {"རྐྱེན", "མཐར", "ཟིལ"},
    "ངོ": {"ཞལ", "ཡར", "མར", "དཀར", "ནག"},
    "དོ": {"བར"},
    "རོ": {"ལྷག", "སྙིགས", "ཐལ", "ཅོག"},
    "སོ": {"ནབ", "དུར", "བང"},
}
_ENDS_PHRASE = {"ནས", "ལས", "པས", "བས", "དེས", "འདིས", "ཀྱིས", "གིས", "གྱིས", "ཡིས", "དང", "ཡང", "ཀྱང", "ཞིག", "ཅིག", "ཤིག"}
_GENITIVES = set(_FAMILIES[0])  # before one, ལས is karma and not "from"
_PAGE_END = ""  # the clause may go on, or not
_YI_GE = {stem + ending for stem in ("གེ", "ག") for ending in ("", "ར", "ས", "འི", "འོ", "འམ", "འང")}
# The same spellings are also words: གི་ཝང is a medicine, གྱིས is "do!", and དུ is "how many", smoke or a Turk.
_A_WORD_BEFORE = {
    "གི": {"ཝང", "ཝཾ", "ཝམ", "ཧང", "གུ", "ལིང"},
    "ཡི": {_PAGE_END, "ཆད", "མུག", "ཤུ", "ཤུའི", "འཕྲུལ", "དྭགས", "དགས", "དྭཊ", "རང", "རངས", "རེ", "དམ", *_YI_GE},
    "གྱི": {"ན", "ནར", "ལིང"},
    "གྱིས": {SHAD, _PAGE_END, "ཤིག", "ལ", "དང", "ཤིང", "ཞེས", "ཨང"},
    "དུ": {"མ", "མའི", "མས", "མར", "མའོ", "བ", "བའི", "བས", "ཙམ", "ཞིག", "ཡོད", "ཡིན", "ཞེ", "རུ"},
}
# These are more often words (again, field, face), and surely particles only before a negation or at a clause's end.
_A_PARTICLE_BEFORE = {"ཡང": {"མ", "མི", "མེད", "མིན"}, "ཞིང": {SHAD}} | {form: {SHAD} for form in _FAMILIES[-1]}
_FIELDS = {("སངས", "རྒྱས", "ཞིང"), ("མཁའ", "སྤྱོད", "ཞིང"), ("རབ", "འབྱམས", "ཞིང")}  # these often end a line of verse


def wrong_particles(checked: Checked) -> Iterator[tuple[int, str, float]]:
    """Each token that is the wrong form after its host, the right one, and the confidence that the page has that."""
    tokens, gap = checked.view.tokens, checked.view.gap
    plain = (checked.verdict == Verdict.LEGAL) & (checked.guard == Guard.NONE)
    follows = plain & np.roll(plain & ((gap == Gap.TSHEG) | (gap == Gap.LINE)), 1)
    for t in (t for t, token in enumerate(tokens) if token in _PARTICLES and follows[t]):
        host, written, after = tokens[t - 1], tokens[t], _PAGE_END if gap[t] == Gap.END else tokens[t + 1]
        form = _RIGHT_FORM.get((written, host[-1]))
        is_word = after in _A_WORD_BEFORE.get(written, ()) or after not in _A_PARTICLE_BEFORE.get(written, (after,))
        if form and not is_word and tuple(tokens[t - 2 : t + 1]) not in _FIELDS and _decides(host, written):
            yield t, form, _CONFIDENCE.get(written, _OTHER_CONFIDENCE)


def _decides(host: str, written: str) -> bool:
    """Whether the host's last letter decides the form that follows it."""
    if host in _ENDS_PHRASE:
        return host == "ལས" and written in _GENITIVES
    return len(host) > 1 and host not in _RIGHT_AFTER.get(written, ())
