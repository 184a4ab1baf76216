"""Whether a rejection would be explained by low records having been removed, when no limit was given."""

from dataclasses import replace

import numpy as np

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.removed import reached_by_replicates, within_limits
from predcheck.checks.replicates.vpc.analysis import analyse
from predcheck.checks.replicates.vpc.preparation import PreparedVpc
from predcheck.checks.replicates.vpc.result import VpcResult
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.records import BELOW
from predcheck.data.replicates.study import Study
from predcheck.words import listing, number, p_statement


def _suspected_limits(study: Study, simulated: Draws) -> Floats:
    """For each record, its endpoint's least observation if nearly every replicate goes below it; else NaN."""
    limit = np.full(len(study), np.nan)
    for members in study.endpoint_members():
        is_measured = study.flagged[members] == 0
        least = np.fmin.reduce(study.y[members], where=is_measured, initial=np.inf)
        if reached_by_replicates(simulated, members, BELOW, least):
            limit[members] = least
    return limit


def removal_as_cause(prepared: PreparedVpc, result: VpcResult) -> str:
    """A sentence, if the test rejects and would not with the replicates cut at the least observation."""
    options = prepared.options
    replicates = prepared.replicates
    if not options.rejects(result.p_value) or not options.infers_removal or BELOW in prepared.limits.by_side:
        return ""
    if replicates is None or not replicates.vary_only_in_outcome:
        return ""
    limit = _suspected_limits(prepared.study, replicates.outcome)
    if np.isnan(limit).all():
        return ""

    confined = within_limits(prepared.study, {BELOW: limit}).simulated
    p_value = analyse(replace(prepared, model=replace(replicates, outcome=confined))).p_value
    if options.rejects(p_value):
        return ""
    least_values = options.unlogged(np.unique(limit[~np.isnan(limit)]))
    about = listing(number(value, 2) for value in least_values)
    return (
        "Records below a limit of quantification may have been removed from the data: with the replicates "
        f"cut at the least observation (about {about}), the test finds no misfit ({p_statement(p_value)}). "
        "If so, state lloq."
    )
