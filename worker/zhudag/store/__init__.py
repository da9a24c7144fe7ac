"""The etext store: pages, each release's edits, and reviewers' decisions. docs/store.md has its rules."""

from zhudag.store.report import VolumeReport
from zhudag.store.store import Store

__all__ = ["Store", "VolumeReport"]
