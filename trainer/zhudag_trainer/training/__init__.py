"""The model under training, its losses, and the loop that minimises them."""
