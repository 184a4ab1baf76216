"""All that predcheck needs of plotnine beyond the names that `plotnine` itself exports.

Those change between releases, so nothing outside this package touches them, and a test holds this. The
differences between plotnine 0.15 and 0.16 are all marked here.
"""
