"""Readers of the file formats. They give columns by position, and import nothing else from `data`."""
