"""Array code of the checks against replicates."""
