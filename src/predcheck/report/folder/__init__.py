"""The report's folder on disk, in which nothing of the user's is ever lost."""
