"""The `[witnesses]` stage, which trains the network that weighs other editions against the page."""
