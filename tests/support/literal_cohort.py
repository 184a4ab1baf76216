"""Censoring weights, scores and smoothers written out one value at a time."""

import numpy as np
from scipy import optimize, stats

Z = stats.norm.ppf(0.975)


def derivatives(statistic, weights, step=1e-5):
    """Each subject's weight times the derivative in it: the infinitesimal jackknife."""
    nudges = step * np.diag(weights)
    return np.array([(statistic(weights + each) - statistic(weights - each)) / (2 * step) for each in nudges])


def wilson(observed, size, z=Z):
    """The two probabilities that a score test just fails to reject."""
    return np.sort(np.roots([1 + z**2 / size, -2 * observed - z**2 / size, observed**2]).real)


def kaplan_meier(time, is_event, horizon, weights):
    times = np.unique(time[is_event & (time <= horizon)])[:, None]
    return np.prod(1 - ((time == times) & is_event) @ weights / ((time >= times) @ weights))


def risk_within_strata(time, is_event, horizon, weights, strata):
    """One minus each stratum's Kaplan-Meier curve, averaged by the strata's weights."""
    risk = 0
    for stratum in np.unique(strata):
        rows = strata == stratum
        risk += weights[rows].sum() * (1 - kaplan_meier(time[rows], is_event[rows], horizon, weights[rows]))
    return risk / weights.sum()


def cox_coefficients(time, is_censored, covariates, weights):
    at_risk = time >= time[is_censored, None]

    def score(beta):
        exposure = at_risk * weights * np.exp(covariates @ beta)
        means = exposure @ covariates / exposure.sum(axis=1, keepdims=True)
        return weights[is_censored] @ (covariates[is_censored] - means)

    return optimize.root(score, np.zeros(covariates.shape[1]), tol=1e-12).x


def cox_weights(time, is_event, covariates, horizon, weights):
    """For untied times."""
    relative = np.exp(covariates @ cox_coefficients(time, ~is_event, covariates, weights))
    censorings = time[~is_event, None]
    baseline = weights[~is_event] / ((time >= censorings) @ (weights * relative))
    hazard = baseline @ (censorings < np.minimum(time, horizon))
    return weights * (is_event | (time > horizon)) * np.exp(relative * hazard)


def stay_weights(stays, strata, horizon, weights):
    """Reverse Kaplan-Meier weights for untied times, with the hazard of each stay's stratum."""
    subject, start, stop = (stays[name].to_numpy() for name in ("number", "start", "stop"))
    strata, values = np.asarray(strata), weights.copy()
    for i in np.flatnonzero(stays["to"].isna().to_numpy() & (stop <= horizon)):
        at_risk = subject[(strata == strata[i]) & (start < stop[i]) & (stop[i] <= stop)]
        values[subject[i]] = 0
        if len(at_risk) > 1:
            values[at_risk] /= 1 - weights[subject[i]] / weights[at_risk].sum()
    return values


def scores(predicted, outcome, censoring_weights, weights):
    """Brier, scaled Brier and AUC."""
    brier = censoring_weights @ (outcome - predicted) ** 2 / weights.sum()
    observed = censoring_weights @ outcome / censoring_weights.sum()
    null = censoring_weights @ (outcome - observed) ** 2 / weights.sum()
    pairs = np.outer(censoring_weights * outcome, censoring_weights * ~outcome)
    is_ordered = (np.sign(predicted[:, None] - predicted) + 1) / 2
    return np.array([brier, 1 - brier / null, (pairs * is_ordered).sum() / pairs.sum()])


def trend_p_value(time, is_event, score, until, weights):
    residuals = np.zeros(len(time))
    for u in np.unique(time[~is_event & (time < until)]):
        is_censored = (time == u) & ~is_event
        at_risk = weights * ((time > u) | is_censored)
        hazard = weights @ is_censored / at_risk.sum()
        residuals += (score - np.average(score, weights=at_risk)) * (weights * is_censored - at_risk * hazard)
    return 2 * stats.norm.sf(abs(residuals.sum()) / np.linalg.norm(residuals))


def smoother_matrix(x, grid, span, weights):
    """Row j holds the coefficients of y in the local line's value at grid[j]."""
    rows = []
    for point in grid:
        distance = np.abs(x - point)
        order = np.argsort(distance)
        enough = np.cumsum(weights[order] / weights.mean()) >= int(span * len(x) + 1e-9) - 1e-6
        kernel = weights * np.clip(1 - (distance / distance[order][enough.argmax()]) ** 3, 0, None) ** 3
        design = np.stack([np.ones(len(x)), x - point])
        rows.append(np.linalg.solve(design * kernel @ design.T, design * kernel)[0])
    return np.array(rows)


def smooth(x, y, grid, span, weights):
    """The curve, its sandwich errors and its effective sizes."""
    matrix = smoother_matrix(x, grid, span, weights)
    fitted = matrix @ y
    residuals = y - np.interp(x, grid, fitted)
    return fitted, np.sqrt(matrix**2 @ residuals**2), 1 / (matrix**2).sum(axis=1)


def recalibration(score, pseudo, weights, start):
    """The last coefficient of the cloglog fit, the fitted means, and its derivative in each pseudo-value."""

    def means(b):
        slope = b[1] if len(b) > 1 else 1
        return -np.expm1(-np.exp(b[0] + slope * score))

    root = np.sqrt(weights)
    tolerances = {"xtol": 1e-14, "ftol": 1e-14, "gtol": 1e-14}
    fit = optimize.least_squares(lambda b: root * (means(b) - pseudo), start, jac="3-point", **tolerances)
    return fit.x[-1], means(fit.x), np.linalg.pinv(fit.jac)[-1] * root


def occupation(paths, horizon, strata, factors):
    """The Aalen-Johansen estimate within strata, with each subject's weights multiplied by a factor."""
    total = 0
    for stratum in np.unique(strata):
        included = factors * (strata == stratum)
        weight = paths.stay_weights * included[paths.subject]
        p = np.bincount(paths.initial, included * paths.subject_weights, paths.n_states)
        is_move = (paths.to >= 0) & (weight > 0)
        for time in np.unique(paths.stop[is_move & (paths.stop <= horizon)]):
            at_risk = np.bincount(paths.state, weight * (paths.start < time) * (time <= paths.stop))
            step = np.eye(paths.n_states)
            for stay in np.flatnonzero(is_move & (paths.stop == time)):
                state = paths.state[stay]
                step[state, paths.to[stay]] += weight[stay] / at_risk[state]
                step[state, state] -= weight[stay] / at_risk[state]
            p = p @ step
        total += p
    return total / (factors @ paths.subject_weights)
