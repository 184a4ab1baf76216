"""Forwards a name that has moved to `files.spelling`."""

from predcheck.data.files.spelling import Notation

__all__ = ["Notation"]
