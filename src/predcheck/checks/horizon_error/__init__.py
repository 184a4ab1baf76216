"""Observed minus mean predicted probability, across horizons."""

from predcheck.checks.horizon_error.check import HorizonOptions, HorizonResult, horizon_error
from predcheck.checks.horizon_error.uncertainty import ErrorOptions
from predcheck.checks.result import Check

__all__ = ["CHECK", "ErrorOptions", "HorizonOptions", "HorizonResult", "horizon_error"]

CHECK = Check(horizon_error, HorizonOptions, ("history", "predictions"), optional=("predictions",))
