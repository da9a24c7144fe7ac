"""Writing releases, describing them, and deciding whether one may replace another."""
