"""The machinery that makes a check a layer of a plot. It knows nothing of finished figures.

A check's stat (`stat`) declares what it reads and draws (`definition`, `parts`). Added to a plot, it
becomes a layer (`layer`), which runs the check on the plot's raw table (`binding`) and then gives the
result its panels (`facets`), colours (`aesthetics`, `default_scales`) and places (`positions`).
"""
