"""The spec that `predcheck init` writes."""
