"""Finished figures, which are made of the public layers: their settings, pages, size and theme."""
