"""TiSpell with heads that emit edits. `network.py` is the place to start reading."""
