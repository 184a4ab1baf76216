"""The folders of templates and example specs that come with the package."""

from pathlib import Path


def resource_folder(name: str) -> Path:
    """A wheel has the folder inside the package, and a checkout at its top."""
    package = Path(__file__).parent
    if (package / name).is_dir():
        return package / name
    return package.parents[1] / name
