"""The sections of the checks against replicates."""
