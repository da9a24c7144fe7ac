"""The text that a run learns from, whichever model it trains, and the record of where that came from."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from zhudag.files import file_sha256
from zhudag_trainer.config import DataSource, TrainingConfig
from zhudag_trainer.data.corpus import CleanPage, Corpus
from zhudag_trainer.data.records import read_records
from zhudag_trainer.data.sampler import shares
from zhudag_trainer.data.workdir import Workdir, make_once
from zhudag_trainer.pairs import Pair, Split, load_pairs, read_pairs
from zhudag_trainer.progress import Progress

_CHECKED_PAGES = 60  # of each source, for early stopping
_PARTS = "train", "validation", "test"


class TrainingData:
    def __init__(self, config: TrainingConfig, progress: Progress) -> None:
        self.config, self.splits = config, _consistent([read_pairs(source) for source in config.pairs])
        mix = shares(config, self.splits)
        for split, share in zip(self.splits, mix, strict=True):
            use = f"{share:.1%} of the pages trained on" if share else "for counting confusions and measuring only"
            progress.say(f"{split.source.name}: {split.report.summary()}; {use}")
        self.checked = [p for s in self.splits for p in s.validation[:: 1 + len(s.validation) // _CHECKED_PAGES]]
        self.with_confidences = {source: load_pairs(source.path, "ocr") for source in config.confidences}
        self._clean_hashes = [file_sha256(source.path) for source in config.clean]
        self.workdir = Workdir(config.workdir)
        self.corpus = self._load_corpus(self.workdir.next("corpus.npz", self._clean_hashes), progress)
        pair_hashes = [(split.report.sha256, split.source.profile) for split in self.splits]
        # With the corpus, all that the batches depend on.
        self.fingerprint = config.seed, [source.weight for source in config.clean], pair_hashes, mix

    def _load_corpus(self, path: Path, progress: Progress) -> Corpus:
        """With no clean text, which only fine-tuning allows, the training pairs' proofread sides stand in."""
        if not self.config.clean:
            return Corpus.of([(CleanPage(doc=p.doc, text=p.clean) for split in self.splits for p in split.train)])

        def sources() -> Iterator[Iterator[CleanPage]]:
            with progress.tracking("Reading the clean text") as report:
                for number, source in enumerate(self.config.clean):
                    report(number / len(self.config.clean), source.name)
                    yield read_records(source.path, CleanPage)

        return Corpus.load(make_once(path, lambda new: Corpus.of(sources()).save(new)))

    def record(self) -> dict[str, Any]:
        """The configuration without this machine's paths, and each source's hash and credit."""
        config, paths = self.config, {"__all__": {"path", "credit"}}
        left_out: dict[str, Any] = {"workdir": True, "clean": paths, "pairs": paths, "confidences": paths}
        left_out["witnesses"] = {"sources": paths}
        settings = config.model_dump(exclude=left_out, exclude_none=True)
        for table, name in ((settings, "base"), (settings, "backbone"), (settings.get("rewriter", {}), "base")):
            if name in table and Path(table[name]).exists():
                table[name] = Path(table[name]).name
        data = [_row(source, "clean", sha256) for source, sha256 in zip(config.clean, self._clean_hashes, strict=True)]
        for split in self.splits:
            data.append(_row(split.source, "pairs", split.report.sha256) | {p: len(getattr(split, p)) for p in _PARTS})
        data += [_row(source, "confidences", imported.sha256) for source, imported in self.with_confidences.items()]
        for source in config.witnesses.sources if config.witnesses else ():
            data.append(_row(source, "witnesses", file_sha256(source.path) if source.path.is_file() else ""))
        return {"config": settings, "data": data}


def _consistent(splits: list[Split]) -> list[Split]:
    """A document that two sources share, as two readings of one print do, stays in the part that the first gave it."""
    parts_of: dict[str, set[str]] = {}
    for number, split in enumerate(splits):
        parts: dict[str, list[Pair]] = {part: [] for part in _PARTS}
        for part in _PARTS:
            for pair in getattr(split, part):
                earlier = parts_of.get(pair.doc, set())
                parts[min(earlier) if len(earlier) == 1 else part].append(pair)
        if all(parts.values()):
            splits[number] = replace(split, train=parts["train"], validation=parts["validation"], test=parts["test"])
        for part in _PARTS:
            for pair in getattr(splits[number], part):
                parts_of.setdefault(pair.doc, set()).add(part)
    return splits


def _row(source: DataSource, role: str, sha256: str) -> dict[str, Any]:
    return {"name": source.name, "role": role, "file": source.path.name, "sha256": sha256, "credit": source.credit}
