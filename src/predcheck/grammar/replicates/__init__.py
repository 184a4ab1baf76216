"""Stats, geoms and figures of the checks against replicates."""
