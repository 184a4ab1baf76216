"""The steps that these checks share: records, bins, and the comparison with the replicates."""
