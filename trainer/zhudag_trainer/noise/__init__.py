"""Synthetic errors, to turn clean text into pairs."""
