"""The readings that compete for each place, and the network that chooses among them."""
