"""Correct the pages on Kafka again with another release, and compare the results."""
