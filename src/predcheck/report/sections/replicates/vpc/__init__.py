"""The section on the visual predictive check."""
