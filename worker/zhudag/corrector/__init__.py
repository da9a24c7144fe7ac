"""Pages in, edit events out. The corrector knows nothing of Kafka, files or databases."""

from zhudag.corrector.corrector import Corrector

__all__ = ["Corrector"]
