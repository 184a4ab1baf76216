"""Predictive checks and validation reports for plotnine."""

import lazy_loader

from predcheck.registry.public import names_by_module

# Names load on first use, so that importing the package loads neither matplotlib nor scipy.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["simulate"], names_by_module())
__version__ = "0.2.0"
