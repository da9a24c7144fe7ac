"""The pages that the stage learns from, and the witnesses that each is given."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

from zhudag.ingest import read_entries
from zhudag.model.features.ngrams import NgramTable
from zhudag.model.tokens import PageInputs, Tokens
from zhudag.rules.checking import check
from zhudag.text.view import segment
from zhudag.witnesses import WitnessIndex, build_index
from zhudag.witnesses.base_text import BaseText, base_text
from zhudag.witnesses.index import OFFSET_BITS
from zhudag.witnesses.judging.lattice import Lattice
from zhudag.witnesses.packed import END, PackedTexts
from zhudag.witnesses.retrieval import LANES, Passage, retrieve
from zhudag.witnesses.seeds import pack
from zhudag.witnesses.stage import open_lattice
from zhudag_events import profile_of
from zhudag_trainer.data.corpus import CleanPage, Corpus
from zhudag_trainer.noise.confusions import Confusions
from zhudag_trainer.noise.corrupter import Corrupter
from zhudag_trainer.noise.random_tables import misread_here_and_there
from zhudag_trainer.pairs import Pair, Split
from zhudag_trainer.training.setup import TrainingModel
from zhudag_trainer.witnesses.labels import ProofreadCells

_PROBED = 4  # pages of a document, to find which editions have it
_UNATTESTED = 0.2  # the weight of the documents with no witness; the others have one for each edition
_COUNTED = 300  # pairs of a source from which its confusions are counted
_MISREAD = 0.7  # of the synthetic pages
_EDITIONS, _BOTH = 0.62, 0.16  # of the batches. The rest have only the pairs' own noisy sides as witnesses.
_THINNED = 0.25  # of the pages, which lose each passage with a chance of one half
_WITHOUT_BEST = 0.15  # of the pages, which lose their best passage, as that is most often the one typed edition
_REVISED = 0.06  # of the pages, which also get a light revision of themselves as a witness


@dataclass(frozen=True)
class Sample:
    """A batch of one source's pairs after the first stage, which has read them with their fold left out."""

    ngrams: NgramTable
    base: BaseText
    proofread: ProofreadCells


@dataclass(frozen=True)
class TrainingIndexes:
    editions: WitnessIndex
    readings: WitnessIndex  # the noisy sides: second readings of a page, and its own book's other pages
    both: WitnessIndex

    @classmethod
    def build(cls, paths: Sequence[Path], splits: Sequence[Split], folder: Path) -> "TrainingIndexes":
        apart = [
            build_index((entry.page for entry in read_entries([path], "ocr", alone=True)), folder / str(number))
            for number, path in enumerate(paths)
        ]
        editions = build_index([], folder / "editions", apart)
        pages = (pair.page(pair.noisy) for split in splits for pair in (*split.train, *split.validation))
        readings = build_index(pages, folder / "readings")
        return cls(editions, readings, build_index([], folder / "both", [editions, readings]))

    def lattice(self, sample: Sample, rng: random.Random) -> Lattice | None:
        """With witnesses drawn at random, so that the network learns to do with many, few and poor ones."""
        base, lot = sample.base, rng.random()
        index = self.editions if lot < _EDITIONS else self.both if lot < _EDITIONS + _BOTH else self.readings
        thinned = [rng.random() < _THINNED for _ in base.is_ocr]
        passages = retrieve(index, base.drafted, base.bounds)
        passages = [p for p in passages if not thinned[base.page[p.first]] or rng.random() < 0.5]
        for first, last in pairwise(base.bounds.tolist()):
            own = [passage for passage in passages if first <= passage.first < last]
            if len(own) > 2 and rng.random() < _WITHOUT_BEST:
                passages.remove(own[0])
            free = set(range(LANES)) - {passage.lane for passage in own}
            if rng.random() < _REVISED and free and first < last:
                passages.append(Passage(first, last, min(free), -1 << 32, _revised(base, first, last, rng)))
        return open_lattice(base, passages, sample.ngrams)


def _revised(base: BaseText, first: int, last: int, rng: random.Random) -> bytes:
    """The page as it stands, but for a few cells that are mended or spoilt."""
    cells = [
        text.removesuffix(END) if cut else text
        for text, cut in zip(base.raw[first:last], base.is_cut[first:last], strict=True)
    ]
    for at in rng.choices(range(len(cells)), k=1 + int(len(cells) * rng.uniform(0.005, 0.04))):
        lost = rng.randrange(len(cells[at]))
        spoilt = cells[at][:lost] + cells[at][lost + 1 :] if lost else rng.choice(base.raw)
        cells[at] = base.draft[first + at] if base.wrong[first + at] > 0.5 else spoilt
    return b"".join(cells).removesuffix(END) + END


def choose_pairs(pairs: Sequence[Pair], count: int, index: WitnessIndex, rng: random.Random) -> list[Pair]:
    """About as many for each set of editions that witness a document, however few documents have that set."""
    documents = defaultdict(list)
    for pair in pairs:
        documents[pair.doc].append(pair)
    editions = {doc: _editions(rng.sample(own, min(_PROBED, len(own))), index) for doc, own in documents.items()}
    sizes = Counter(editions[pair.doc] for pair in pairs)
    rarity = {found: size / (len(found) or _UNATTESTED) for found, size in sizes.items()}
    return sorted(pairs, key=lambda pair: rng.expovariate(1) * rarity[editions[pair.doc]])[:count]


def _editions(pairs: Sequence[Pair], index: WitnessIndex) -> frozenset[int]:
    """The shards, one for each source, that have most of most of these pages."""
    packed, starts = pack([pair.clean for pair in pairs])
    whole = PackedTexts([packed.tobytes()])
    cells = PackedTexts([whole.plain[start:end] for start, end in pairwise(whole.starts.tolist())])
    bounds, found = whole.syllable_at[starts], set()
    for passage in retrieve(index, cells, bounds):
        page = int(np.searchsorted(bounds, passage.first, "right")) - 1
        if 3 * (passage.last - passage.first) > 2 * (bounds[page + 1] - bounds[page]):
            found.add((passage.position >> OFFSET_BITS, page))
    return frozenset(shard for shard, pages in Counter(shard for shard, _ in found).items() if 2 * pages >= len(pairs))


def synthetic_pairs(chosen: Sequence[Sequence[Pair]], count: int, rng: random.Random) -> list[Pair]:
    """The proofread sides of the chosen pairs, damaged as engines and typists that the pairs do not show might."""
    if not (chosen := [some for some in chosen if some]):
        return []
    pairs = [pair for some in chosen for pair in some]
    corpus = Corpus.of([(CleanPage(doc=pair.doc, text=pair.clean) for pair in pairs)])
    corrupter = Corrupter(corpus, [(profile_of(some[0].source), Confusions(some[:_COUNTED])) for some in chosen])
    return [
        corrupter.noisy(page, rng.choice(("ocr", "typed")), rng).model_copy(update={"doc": pairs[page].doc})
        for page in rng.choices(range(len(pairs)), k=count - round(count * _MISREAD))
    ] + misread_pairs(pairs, round(count * _MISREAD), corpus.uses, rng)


def misread_pairs(pairs: Sequence[Pair], count: int, uses: Mapping[str, int], rng: random.Random) -> list[Pair]:
    """As good engines read: they get a syllable wrong here and there.

    Pages with few errors teach most, as there a variant is the likeliest other cause of a difference.
    """
    by_ocr = [pair for pair in pairs if pair.source == "ocr"] or pairs
    weights = [Levenshtein.normalized_similarity(pair.noisy, pair.clean) ** 10 + 1e-3 for pair in by_ocr]
    return [
        Pair(noisy=misread_here_and_there(pair.clean, uses, rng), clean=pair.clean, doc=pair.doc, source="ocr")
        for pair in rng.choices(by_ocr, weights, k=count)
    ]


@torch.inference_mode()
def read_samples(trainee: TrainingModel, pairs: Sequence[Pair], *, clean: bool = False) -> Iterator[Sample]:
    model = trainee.model
    for fold, batch in trainee.batches(pairs):
        trainee.leave_out(fold)
        texts = [pair.clean if clean else pair.noisy for pair in batch]
        pages = PageInputs(
            [pair.page(text) for pair, text in zip(batch, texts, strict=True)], [0] * len(batch), model.device
        )
        if (~(view := segment(texts)).is_shad).any():
            with trainee.autocast():
                base = base_text(model(Tokens.of(check(view, texts), model.device), pages))
            ngrams = NgramTable(0)
            ngrams.buckets = model.ngrams.buckets
            yield Sample(ngrams, base, ProofreadCells.of(base, [pair.clean for pair in batch]))
