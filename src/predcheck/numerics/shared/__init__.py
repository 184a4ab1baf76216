"""Array code that both families of checks use."""
