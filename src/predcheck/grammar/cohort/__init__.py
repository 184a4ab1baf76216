"""Stats, geoms and figures of the checks on a cohort."""
