"""Write edits into a copy of the file that the pages came from, and leave all else in it as it was."""

from zhudag.writers.original.copying import check_writable, original_format, write_original

__all__ = ["check_writable", "original_format", "write_original"]
