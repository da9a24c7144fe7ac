"""Thin layers over Kafka's clients: configuration, consuming, producing, offsets, topics and retries."""
