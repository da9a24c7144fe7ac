"""Correct files with no broker: into one file, a folder of volumes that can be resumed, or a store."""

from zhudag.offline.correct import correct_files
from zhudag.offline.summary import RunSummary

__all__ = ["RunSummary", "correct_files"]
