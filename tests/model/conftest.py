import pytest
import torch

from zhudag.model.tokens import PageInputs, Tokens
from zhudag.releases.manifest import SHIPPED, load_release
from zhudag.rules.checking import check
from zhudag.text.view import segment
from zhudag_events import Page


@pytest.fixture(scope="package")
def network():
    return load_release(SHIPPED).model


@pytest.fixture
def inputs():
    """The model's two arguments, for pages of OCR with these texts."""

    def make(*texts, **fields):
        pages, cpu = [Page(id="page", source="ocr", text=text, **fields) for text in texts], torch.device("cpu")
        return Tokens.of(check(segment(texts), texts), cpu), PageInputs(pages, [0] * len(pages), cpu)

    with torch.no_grad():
        yield make
