"""Turns a trained model's probabilities into confidences and thresholds, and measures the result."""
