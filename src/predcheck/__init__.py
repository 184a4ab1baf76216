"""Predictive checks and validation reports for plotnine."""

import lazy_loader

# Names load on first use, so that importing the package loads neither matplotlib nor scipy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
