"""Event histories, and the probabilities that were predicted for them."""
