import pytest
import torch

from zhudag.model.candidates import Candidates, Op
from zhudag.model.features.whole_page import PageErrorFeatures, PageNgramFeatures
from zhudag.model.hashing import EDGE, keys_of
from zhudag.model.hypothesis import Hypothesis
from zhudag.model.tensors import segment_sum, top_k
from zhudag.text import alphabet


def candidates(*rows):
    """Each row is a slot, an op, and the syllables that would stand there."""
    return Candidates.merged(
        [
            Candidates.of(
                op,
                torch.tensor([slot]),
                torch.zeros(1),
                *keys_of(syllables)[:, None],
                letters=torch.from_numpy(alphabet.encode("་".join(syllables)))[None],
            )
            for slot, op, *syllables in rows
        ]
    )


def spelt(keys, syllables):
    names = dict(zip(keys_of(syllables).tolist(), syllables, strict=True)) | {EDGE: ""}
    return "".join(names[key] for key in keys.tolist())


def test_the_hypothesis_reads_as_its_choices_say_and_gives_back_a_joined_token(inputs):
    hypothesis, names = Hypothesis(inputs("ཀ་ཁ་ག་ང་ཅ")[0]), [*"ཀཁགངཅཆཇ"]
    chosen = candidates((0, Op.JOIN, "ཆ"), (5, Op.INSERT, "ཇ"), (6, Op.DELETE))
    hypothesis.choose(chosen, torch.ones(3))
    assert spelt(hypothesis.read()[0], names) == "ཆགཇཅ"
    hypothesis.release(hypothesis.cell[:1])
    assert spelt(hypothesis.read()[0], names) == "ཀཁགཇཅ"


def test_a_context_has_three_neighbours_on_each_side_and_none_of_another_page(inputs):
    hypothesis, names = Hypothesis(inputs("ཀ་ཁ་ག་ང་ཅ", "ཆ་ཇ")[0]), [*"ཀཁགངཅཆཇཉ"]
    contexts = hypothesis.contexts(candidates((0, Op.SWAP, "ཁ", "ཀ"), (8, Op.RESPELL, "ཉ"), (10, Op.DELETE)))
    assert [spelt(column, names) for column in contexts.keys.T] == ["ཁཀགངཅ", "ཁགངཉ", "ཇ"]
    assert contexts.page.tolist() == [0, 0, 1]


def test_only_the_same_page_can_repeat_a_name(inputs):
    filler = "་ཀ་ཁ་ག་ང་ཅ་ཆ་"
    hypothesis = Hypothesis(inputs(f"སྒྲོལ{filler}སྒྲལ", f"ལྷ{filler}སྒྲལ")[0])
    contexts = hypothesis.contexts(candidates((14, Op.RESPELL, "སྒྲོལ"), (30, Op.RESPELL, "སྒྲོལ")))
    assert (PageNgramFeatures(hypothesis)(contexts)[:, 0] > 0).tolist() == [True, False]


def test_a_confusion_counts_in_other_syllables_of_the_page_but_not_for_itself(inputs):
    rows = [(0, "དད", "དང"), (2, "ཡད", "ཡང"), (4, "བའི", "པའི")]
    found = candidates(*(row for slot, old, new in rows for row in ((slot, Op.KEEP, old), (slot, Op.RESPELL, new))))
    features = PageErrorFeatures(inputs("དད་ཡད་བའི")[0], found)(torch.tensor([0, 1, 0.5, 0.5, 0, 1]))
    assert ((features[1::2, :2] * 2).exp() - 0.2).flatten().tolist() == pytest.approx(
        [0.5, 1.5, 1, 2, 0, 1.5], abs=1e-5
    )


def test_the_first_of_a_slots_best_candidates_is_chosen():
    found = candidates((0, Op.KEEP, "ཀ"), (0, Op.DELETE), (4, Op.KEEP, "ཁ"), (4, Op.DELETE), (4, Op.RESPELL, "ག"))
    assert found.best(torch.tensor([0.5, 0.5, 0.1, 0.2, 0.7])).tolist() == [0, 4]


def test_the_judge_shares_each_slots_probability_with_no_candidate_being_right(network, inputs):
    ranking = network(*inputs("སདས་རྒྱས་ཆོས་དད་ཚོགས་ཀྱི་མཆག་རྣམས་ལ། །")).ranking
    assert {"སངས", "དང", "མཆོག"} <= set(ranking.chosen.written())
    for turn in ranking.scores:
        total = segment_sum(turn.log_p.exp(), turn.candidates.group, len(turn.log_other)) + turn.log_other.exp()
        torch.testing.assert_close(total, torch.ones_like(total))


@pytest.mark.parametrize("columns", [32, 1000, 4096])
def test_top_k_is_exact(columns):
    scores = torch.randn(50, columns, generator=torch.Generator().manual_seed(columns))
    assert torch.equal(top_k(scores, 10)[1].sort().values, scores.topk(10).indices.sort().values)
