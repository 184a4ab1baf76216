"""Array code of the checks on a cohort."""
