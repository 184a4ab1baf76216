"""Normalised prediction distribution errors."""
