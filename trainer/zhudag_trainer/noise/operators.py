"""Errors that need no data: TiSpell's nine corruptions, lost vowels, stray tshegs and shads, and wrong particles.

They keep the model from knowing only the engines that it has pairs for. Each one changes `units[at]`, a syllable with
the tsheg that follows it, and perhaps the next unit.
"""

import random
from collections.abc import Callable

from zhudag.text.alphabet import SHAD, TSHEG

Operator = Callable[[list[str], int, random.Random], None]

_VOWELS = "ིེོུ"
_COMMON = "སགདངནབམརལའཔཡཀཏིེོིེོུུྱྲ"
_SUBJOINED = 0x50  # from a letter to its subjoined form


def _others(groups: str) -> dict[str, list[str]]:
    others: dict[str, list[str]] = {}
    for group in groups.split("|"):
        for member in group.split():
            others.setdefault(member, []).extend(other for other in group.split() if other != member)
    return others


LOOK_ALIKES = _others(
    "པ བ|པ བ ཕ|ང ད|ང ད ར|ད ཏ ན|ཅ ཙ|ཆ ཚ|ཇ ཛ ཟ|ཅ ཆ|ཙ ཚ ཛ|ཞ ན|ཞ ཤ|ག ཀ ཁ|མ ས|ས ལ|པ ལ ཡ|མ བ|འ ལ ད|ཉ ཏ ཧ|ཐ ཟ བ|ཤ ག|ཉ ན|"
    "ི ེ|ེ ོ|ི ེ ོ|ུ ྲ|ུ ྱ|ྱ ྲ|ྐ ྒ|ྔ ྡ|ྟ ྡ ྣ|ྤ ྦ|ྤ ྦ ྨ|ྕ ྩ|ྗ ྫ|ྙ ྟ|ླ ྲ ྷ"
)
_PARTICLES = _others(
    "གི ཀྱི གྱི|གིས ཀྱིས གྱིས|གི གིས|ཀྱི ཀྱིས|གྱི གྱིས|ཏུ དུ|ཏེ དེ སྟེ|ཅིང ཞིང ཤིང|ཅེས ཞེས|ཅིག ཞིག|ཀྱང ཡང|ལ ལས|ན ནས|པ པར པས པའི|བ བར བས བའི"
)


def _on_letter(change: Callable[[str, random.Random], str], among: str | None = None) -> Operator:
    def operator(units: list[str], at: int, rng: random.Random) -> None:
        unit = units[at]
        places = [place for place, letter in enumerate(unit) if letter >= "ཀ" and (among is None or letter in among)]
        if places:
            place = rng.choice(places)
            units[at] = unit[:place] + change(unit[place], rng) + unit[place + 1 :]

    return operator


def _other_form(letter: str, _: random.Random) -> str:
    return chr(ord(letter) + (_SUBJOINED if letter < "ྐ" else -_SUBJOINED))


def _swap_letters(units: list[str], at: int, rng: random.Random) -> None:
    unit = units[at]
    if len(unit) > 2:
        place = rng.randrange(len(unit) - 2)
        units[at] = unit[:place] + unit[place + 1] + unit[place] + unit[place + 2 :]


def _trade_letters(units: list[str], at: int, rng: random.Random) -> None:
    this, following = units[at : at + 2]
    if len(this) > 1 and len(following) > 1:
        a, b = rng.randrange(len(this) - 1), rng.randrange(len(following) - 1)
        units[at : at + 2] = this[:a] + following[b] + this[a + 1 :], following[:b] + this[a] + following[b + 1 :]


def _drop(units: list[str], at: int, _: random.Random) -> None:
    units[at] = ""


def _add(units: list[str], at: int, rng: random.Random) -> None:
    extra = rng.choice([units[at], rng.choice(units), rng.choice(units)])
    if extra.endswith(TSHEG):
        units[at] = extra + units[at]


def _swap(units: list[str], at: int, _: random.Random) -> None:
    this, following = (unit.rstrip(TSHEG) for unit in units[at : at + 2])
    if units[at].endswith(TSHEG) and following and following[-1] >= "ཀ":
        units[at : at + 2] = following + TSHEG, this + units[at + 1][len(following) :]


def _end_with(ending: str) -> Operator:
    def operator(units: list[str], at: int, _: random.Random) -> None:
        if units[at].endswith(TSHEG):
            units[at] = units[at][:-1] + ending

    return operator


def _mistake_particle(units: list[str], at: int, rng: random.Random) -> None:
    for place in range(at, min(at + 8, len(units))):
        if others := _PARTICLES.get(particle := units[place].rstrip(TSHEG)):
            units[place] = rng.choice(others) + units[place][len(particle) :]
            return


_CONSONANTS = "".join(map(chr, [*range(0x0F40, 0x0F48), *range(0x0F49, 0x0F69)]))
WHOLE_SYLLABLES: dict[Operator, float] = {_drop: 16, _add: 4, _swap: 5}
OPERATORS: dict[Operator, float] = {
    _on_letter(lambda letter, rng: ""): 10,
    _on_letter(lambda letter, rng: "", _VOWELS): 7,
    _on_letter(lambda letter, rng: letter + rng.choice(_COMMON)): 6,
    _on_letter(lambda letter, rng: rng.choice(_COMMON) + letter, _CONSONANTS): 2,
    _on_letter(lambda letter, rng: letter + rng.choice(_VOWELS), _CONSONANTS): 2,
    _on_letter(lambda letter, rng: rng.choice(LOOK_ALIKES[letter]), "".join(LOOK_ALIKES)): 24,
    _on_letter(lambda letter, rng: rng.choice(_CONSONANTS), _CONSONANTS): 4,
    _on_letter(_other_form, "ཀགངཇཉཏདནཔབམཙཡརལྐྒྔྗྙྟྡྣྤྦྨྩྱྲླ"): 2,
    _on_letter(lambda letter, rng: TSHEG + letter, _CONSONANTS): 7,
    _swap_letters: 2,
    _trade_letters: 0.5,
    **WHOLE_SYLLABLES,
    _end_with(""): 9,
    _end_with(SHAD): 1.5,
    _mistake_particle: 6,
}
