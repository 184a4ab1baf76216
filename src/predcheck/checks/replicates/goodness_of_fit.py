"""Observations against predictions, and residuals against time and prediction."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.comparison import study_fields
from predcheck.checks.replicates.pipeline.limits import LimitLike, LimitOptions, find_limits
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import SUBJECT, Key
from predcheck.checks.shared.result import Result, part_numbers, stacked
from predcheck.data.replicates.records import RecordOptions
from predcheck.data.replicates.study import load_study
from predcheck.data.tables.reading import TableLike
from predcheck.errors import InputError
from predcheck.keywords import NamesLike, stated_options, with_options
from predcheck.numerics.shared.smoothing import Means, Scatter

_USUAL_COLUMNS = {
    "pred": ("PRED", "popPred"),
    "ipred": ("IPRED", "IPRE", "indivPred_mode", "indivPredMode"),
}
# Unlike those synonyms, these are different quantities, and the first that the table has is the best.
_RESIDUALS = ("CWRES", "CWRESI", "WRES", "indWRes_mode")
PANELS = {
    "pred": ("pred", "y"),
    "ipred": ("ipred", "y"),
    "by_x": ("x", "residual"),
    "by_pred": ("pred", "residual"),
}
SPAN = 0.75

PANEL = Key("panel", label="", order="as listed")
RESIDUAL = Key("residual", label="", order="as listed")


class FitOptions(LimitOptions, RecordOptions):
    pred: str | None = Field(None, description="The population prediction's column (PRED).")
    ipred: str | None = Field(None, description="The individual prediction's column (IPRED).")
    residual: str | None = Field(None, description="The weighted residual's column (CWRES, or else WRES).")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FitResult(Result):
    """`records` has the values drawn, `trends` each panel's smooth, and `summary` the residuals' size."""

    check: ClassVar[str] = "goodness_of_fit"
    own_keys = (PANEL, RESIDUAL, SUBJECT)
    aggregates = ("summary", "exclusions", "trends")

    options: FitOptions
    records: pd.DataFrame
    trends: pd.DataFrame
    n_records: int
    n_subjects: int

    def without_individuals(self) -> Self:
        trends = privacy.curves_on_round_grid(self.trends, [*self.strata, "panel"], "x", ["y"])
        return replace(super().without_individuals(), trends=trends)


def _trend(x: Floats, y: Floats) -> Means:
    scatter = Scatter(x, y)
    return scatter.smooth(SPAN, scatter.whole_grid())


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
    settings = stated_options(FitOptions, locals())
    study = load_study(observed, None, settings, flag_column=settings.censored)
    study = study.without(find_limits(study, settings).censored != 0, "censored")
    table = study.records.table
    names = {
        role: getattr(settings, role) or table.one_of(usual, role) for role, usual in _USUAL_COLUMNS.items()
    }
    names["residual"] = settings.residual or table.find(*_RESIDUALS)
    if not any(names.values()):
        raise InputError(
            f"{table.name} has no PRED, IPRED or CWRES column. Name them with pred, ipred or residual."
        )
    for role, name in names.items():
        study = study.without(~np.isfinite(study.numbers(name, role)), f"no {name}") if name else study
    values = {"x": study.x, "y": study.y} | {
        role: study.numbers(name, role) for role, name in names.items() if name
    }
    residuals = {
        f"{settings.y} − {names[role]}": study.y - values[role]
        for role in ("pred", "ipred")
        if role in values
    }
    residuals |= (
        {str(names["residual"]): np.asarray(values["residual"], float)} if "residual" in values else {}
    )
    panels = {panel: axes for panel, axes in PANELS.items() if set(axes) <= set(values)}
    sizes, trends = [], []
    for members in study.strata.members():
        own = np.array([each[members] for each in residuals.values()])
        sizes.append(
            {
                "residual": list(residuals),
                "n": len(members),
                "mean": own.mean(axis=1),
                "rms": np.sqrt((own**2).mean(axis=1)),
            }
        )
        curves = {panel: _trend(values[x][members], values[y][members]) for panel, (x, y) in panels.items()}
        trends.append(
            stacked([{"panel": panel, "x": curve.x, "y": curve.y} for panel, curve in curves.items()])
        )
    return FitResult(
        **study_fields(study),
        options=settings.model_copy(update=names),
        summary=study.strata.table(part_numbers(sizes), stacked(sizes)),
        records=study.strata.table(study.strata.codes, {"subject": study.subject_names, **values}),
        trends=study.strata.table(part_numbers(trends), stacked(trends)),
    )
