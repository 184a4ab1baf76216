"""The visual predictive check of a continuous outcome."""
