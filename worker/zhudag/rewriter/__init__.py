"""A second opinion from a text-to-text model, as ordinary edits. `opinion.py` is the place to start reading."""
