"""A new feature or proposer is one function, and its name in a config."""

import copy

import pytest
import torch

from zhudag.model.candidates import Candidates, Op
from zhudag.model.features.blocks import Feature
from zhudag.model.features.candidates import CANDIDATE
from zhudag.model.hashing import keys_of
from zhudag.model.proposers import PROPOSERS
from zhudag.model.tispell import TiSpell
from zhudag.releases.manifest import SHIPPED, Manifest, load_release
from zhudag.text import alphabet
from zhudag_trainer.releases.writing import write_release

NOISY = "སདས་རྒྱས་ཆོས་དད་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ། །"


def changes_in_cursive(x):
    cursive = torch.tensor([page.script == "ume" for page in x.encoded.pages.pages])
    return (cursive[x.contexts.page] & (x.candidates.op != Op.KEEP))[:, None]


def test_a_toy_feature_starts_at_zero_learns_and_is_stored(network, inputs, monkeypatch, tmp_path):
    monkeypatch.setitem(CANDIDATE, "toy", Feature(1, changes_in_cursive))
    grown, cursive, printed = network.with_features(["toy"]), inputs(NOISY, script="ume"), inputs(NOISY)
    before = network(*cursive).ranking.candidate_probability
    torch.testing.assert_close(grown(*cursive).ranking.candidate_probability, before)

    with torch.enable_grad():
        sum(turn.log_p.sum() for turn in grown(*cursive).ranking.scores).backward()
    weight = grown.judge.candidate.weight
    weight[:, -1] = weight.grad[:, -1].sign()
    write_release(grown, Manifest(version="toy", profiles={}), tmp_path / "toy")
    stored = load_release(tmp_path / "toy").model
    torch.testing.assert_close(stored(*printed).ranking.candidate_probability, before)
    assert (stored(*cursive).ranking.candidate_probability - before).abs().max() > 1e-3


def test_a_feature_of_the_wrong_width_is_named(network, inputs, monkeypatch):
    monkeypatch.setitem(CANDIDATE, "toy", Feature(2, changes_in_cursive))
    with pytest.raises(ValueError, match=r"'toy'.*2 columns"):
        network.with_features(["toy"])(*inputs(NOISY))


def test_a_candidate_can_write_a_syllable_that_the_lexicon_lacks(network, inputs, monkeypatch):
    rare = "ཀྵྨྱཱ"

    def propose_rare(x):
        token = x.doubtful.nonzero()[:1, 0]
        letters = torch.from_numpy(alphabet.encode(rare))[None]
        return Candidates.of(Op.RESPELL, 2 * token, torch.zeros(1), keys_of([rare]), letters=letters)

    monkeypatch.setitem(PROPOSERS, "rare", propose_rare)
    network = copy.copy(network)
    network.config = network.config.model_copy(update={"proposers": ("rare",)})
    assert network.lexicon.entry(keys_of([rare])) == 0
    assert set(network(*inputs(NOISY)).ranking.candidates.written()) == {"", rare}


def test_transformers_opens_a_release(network, inputs):
    expected = network(*inputs(NOISY)).ranking.probability
    torch.testing.assert_close(TiSpell.from_pretrained(SHIPPED)(*inputs(NOISY)).ranking.probability, expected)
