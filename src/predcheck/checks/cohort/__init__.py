"""The checks that set predicted probabilities against the outcomes of a cohort."""
