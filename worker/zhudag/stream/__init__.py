"""Pages and edit events on Kafka. This is the only folder that imports it; `worker.py` is the place to start."""
