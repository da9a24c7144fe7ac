"""Text, TEI, JSON Lines, training pairs and protected terms, out of the store."""
