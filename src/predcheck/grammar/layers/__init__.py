"""The machinery that makes a check a layer of a plot. It knows nothing of finished figures.

A check's stat (`stat`) declares what it reads and draws (`definition`, `parts`). Added to a plot, it
becomes a layer (`layer`). The layers agree on one check (`agreement`) and run it on the plot's raw table
(`binding`, `shared_work`, `records`). They then give the result its panels (`facets`), the colours of its
groups (`mapping`, `groups`, `default_scales`), the looks of its marks (`looks`, `scale_marks`), its places
(`positions`, `dodging`, `left_out`) and one legend (`legend`, `legend_layout`).
Once the figure has a size, its `text` is fitted and its `margins` are filled.
"""
