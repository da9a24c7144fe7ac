"""Makes model releases from clean text and pairs of noisy and proofread pages."""
