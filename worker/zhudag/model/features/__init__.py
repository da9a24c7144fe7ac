"""What the encoder and the judge read. `tokens.py` and `candidates.py` define the blocks; the rest compute them."""
