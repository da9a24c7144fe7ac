"""What can be said about a page without a model: skip it, mend it, flag it, or keep the model off it."""
