"""Text, TEI, JSON Lines, training pairs and protected terms, out of the store."""

from zhudag.export.export import ExportSummary, export_store

__all__ = ["ExportSummary", "export_store"]
