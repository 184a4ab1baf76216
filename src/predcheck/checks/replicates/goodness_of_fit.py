"""Observations against predictions, and residuals against time and prediction."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Floats, Ints, Values
from predcheck.checks.replicates.pipeline.limits import find_limits
from predcheck.checks.replicates.pipeline.options import LimitLike, LimitOptions
from predcheck.checks.replicates.pipeline.result import study_fields
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import SUBJECT, Key
from predcheck.checks.shared.result import Result
from predcheck.checks.shared.stacking import part_numbers, stacked
from predcheck.data.replicates.loading import load_study
from predcheck.data.replicates.records import RecordOptions
from predcheck.data.tables.reading import TableLike
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.keywords import (
    NamesLike,
    stated_options,
    with_options,
)
from predcheck.numerics.shared.smoothing import Scatter

PANEL = Key("panel", label="", order="as listed")
RESIDUAL = Key("residual", label="", order="as listed")

PANELS = {
    "pred": ("pred", "y"),
    "ipred": ("ipred", "y"),
    "by_x": ("x", "residual"),
    "by_pred": ("pred", "residual"),
}
"""The columns of `records` on the horizontal and the vertical axis of each panel."""
SPAN = 0.75

_PRED_NAMES = ("PRED", "popPred")
_IPRED_NAMES = ("IPRED", "IPRE", "indivPred_mode", "indivPredMode")
# Unlike those synonyms, these are different quantities, and the first that the table has is the best.
_RESIDUAL_NAMES = ("CWRES", "CWRESI", "WRES", "indWRes_mode")


class FitOptions(LimitOptions, RecordOptions):
    pred: str | None = Field(None, description="The population prediction's column (PRED).")
    ipred: str | None = Field(None, description="The individual prediction's column (IPRED).")
    residual: str | None = Field(None, description="The weighted residual's column (CWRES, or else WRES).")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FitResult(Result):
    """The result of `goodness_of_fit`.

    Attributes
    ----------
    summary : DataFrame
        For each kind of `residual`, its count `n`, its `mean` and its root mean square `rms`.
    records : DataFrame
        Each record's `subject`, `x` and `y`, and those of `pred`, `ipred` and `residual` that the table has.
    trends : DataFrame
        The smooth of each `panel`, as `y` at `x`.
    n_records, n_subjects : int
        What was drawn. `n_subjects` is 0 where the table has no subject column.
    """

    check: ClassVar[str] = "goodness_of_fit"
    own_keys = (PANEL, RESIDUAL, SUBJECT)
    aggregates = ("summary", "exclusions", "trends")

    options: FitOptions
    records: pd.DataFrame
    trends: pd.DataFrame
    n_records: int
    n_subjects: int

    def without_individuals(self) -> Self:
        trends = privacy.curves_on_round_grid(self.trends, [*self.strata, PANEL.name], "x", ["y"])
        return replace(super().without_individuals(), trends=trends)


@with_options(FitOptions)
def goodness_of_fit(
    observed: TableLike,
    *,
    x: str = "TIME",
    y: str = "DV",
    id: str = "ID",
    by: NamesLike = (),
    filter: NamesLike = (),
    pool_endpoints: bool = False,
    lloq: LimitLike | None = None,
    uloq: LimitLike | None = None,
    censored: str | None = None,
    pred: str | None = None,
    ipred: str | None = None,
    residual: str | None = None,
) -> FitResult:
    """Collect the predictions and residuals that the table has, for the standard diagnostic plots.

    Parameters
    ----------
    observed : frame or path
        A table of the fit, such as NONMEM's sdtab. Censored records are left out and counted.
    """
    return _goodness_of_fit(observed, stated_options(FitOptions, locals()))


def _column_names(table: Table, options: FitOptions) -> dict[str, str]:
    """The table's column for each of pred, ipred and residual that it has."""
    candidates = {
        "pred": options.pred or table.one_of(_PRED_NAMES, "pred"),
        "ipred": options.ipred or table.one_of(_IPRED_NAMES, "ipred"),
        "residual": options.residual or table.find(*_RESIDUAL_NAMES),
    }
    names = {role: name for role, name in candidates.items() if name}
    if not names:
        raise InputError(
            f"{table.name} has no PRED, IPRED or CWRES column. Name them with pred, ipred or residual."
        )
    return names


def _residuals(values: Mapping[str, Floats], names: Mapping[str, str], outcome: str) -> dict[str, Floats]:
    """Each kind of residual by its heading: the plain differences, and the table's weighted one."""
    residuals: dict[str, Floats] = {}
    for role in ("pred", "ipred"):
        if role in names:
            residuals[f"{outcome} − {names[role]}"] = values["y"] - values[role]
    if "residual" in names:
        residuals[names["residual"]] = values["residual"]
    return residuals


def _size_columns(residuals: Mapping[str, Floats], members: Ints) -> dict[str, object]:
    by_kind = np.array([values[members] for values in residuals.values()])
    return {
        "residual": list(residuals),
        "n": len(members),
        "mean": by_kind.mean(axis=1),
        "rms": np.sqrt((by_kind**2).mean(axis=1)),
    }


def _trend_columns(values: Mapping[str, Floats], members: Ints) -> dict[str, Values]:
    """The local linear smooth of each panel whose two columns the table has."""
    curves = []
    for panel, (horizontal, vertical) in PANELS.items():
        if horizontal in values and vertical in values:
            scatter = Scatter(values[horizontal][members], values[vertical][members])
            curve = scatter.smooth(SPAN, scatter.whole_grid())
            curves.append({"panel": panel, "x": curve.x, "y": curve.y})
    return stacked(curves)


def _goodness_of_fit(observed: TableLike, options: FitOptions) -> FitResult:
    study = load_study(observed, None, options, flag_column=options.censored)
    study = study.without(find_limits(study, options).censored != 0, "censored")
    names = _column_names(study.records.table, options)
    for role, name in names.items():
        study = study.without(~np.isfinite(study.numbers(name, role)), f"no {name}")

    values = {"x": study.x, "y": study.y}
    for role, name in names.items():
        values[role] = study.numbers(name, role)
    residuals = _residuals(values, names, options.y)
    strata = study.strata
    sizes = [_size_columns(residuals, members) for members in strata.members()]
    trends = [_trend_columns(values, members) for members in strata.members()]
    return FitResult(
        **study_fields(study),
        options=options.model_copy(update=names),
        summary=strata.table(part_numbers(sizes), stacked(sizes)),
        records=strata.table(strata.codes, {"subject": study.subject_names, **values}),
        trends=strata.table(part_numbers(trends), stacked(trends)),
    )
