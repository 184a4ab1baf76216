"""Folders that sit at the top of the repository, and inside the package once it is installed."""

from pathlib import Path


def resource_folder(folder: str) -> Path:
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder
