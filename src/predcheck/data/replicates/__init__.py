"""Observed records, and the simulated replicates of them."""
