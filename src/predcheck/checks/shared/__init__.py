"""What the result of every check has in common."""
