"""Pages in, edit events out. The corrector knows nothing of Kafka, files or databases."""

from zhudag.corrector.corrector import Corrector, PageCorrector

__all__ = ["Corrector", "PageCorrector"]
