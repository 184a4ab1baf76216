"""The sections of the checks on a cohort."""
