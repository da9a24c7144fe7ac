"""Read the users' files as pages, one at a time, in memory that does not grow with the input."""

from zhudag.ingest.document import STANDARD_INPUT, InputError, InputPage
from zhudag.ingest.files import find_files
from zhudag.ingest.ids import Naming
from zhudag.ingest.reading import read_entries, read_pages

__all__ = ["STANDARD_INPUT", "InputError", "InputPage", "Naming", "find_files", "read_entries", "read_pages"]
