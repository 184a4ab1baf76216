"""The words of a plot: its headings, its fonts, and the fitting of all text to the room that it has."""
