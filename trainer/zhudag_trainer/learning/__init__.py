"""Adapts a release to one book, with no corpus. docs/learning.md describes the method."""

from zhudag_trainer.learning.learn import learn
from zhudag_trainer.learning.report import LearningReport, WorseReleaseError

__all__ = ["LearningReport", "WorseReleaseError", "learn"]
