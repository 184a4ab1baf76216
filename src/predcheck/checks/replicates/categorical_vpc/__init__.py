"""The predictive check of a categorical or count outcome."""
