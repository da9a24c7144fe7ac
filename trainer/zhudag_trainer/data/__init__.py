"""What a model trains on: the clean corpus and its counts, real and synthetic pairs, and their labels."""
