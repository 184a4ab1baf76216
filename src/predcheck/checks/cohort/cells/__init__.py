"""What these checks share: a fixed cohort, and its cells with their predictions, outcomes and weights."""
