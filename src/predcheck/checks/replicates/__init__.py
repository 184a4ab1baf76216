"""The checks that set observed records against simulated replicates."""
