"""What an operator sees: health probes, metrics, status and the log."""
