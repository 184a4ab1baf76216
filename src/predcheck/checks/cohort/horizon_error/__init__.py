"""Observed minus mean predicted probability, across horizons."""
