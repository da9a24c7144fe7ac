"""Measures a corrector by its edit events. docs/evaluation.md defines each measure."""
