"""The machinery that makes a check a layer of a plot."""
