"""The predictive check of a time to an event."""
