"""TiSpell with heads that emit edits. `tispell.py` is the place to start reading."""
