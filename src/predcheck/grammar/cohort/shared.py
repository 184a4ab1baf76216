"""What the stats and figures of a cohort's checks share."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from predcheck.checks.cohort.cells.cohort import CohortResult
from predcheck.checks.shared.result import Result
from predcheck.data.cohort.predictions import Predictions
from predcheck.grammar.figures.theme import GREY
from predcheck.grammar.layers.margins import geom_edge_text
from predcheck.grammar.layers.parts import Marks, Part
from predcheck.grammar.layers.stat import CheckStat
from predcheck.registry import CHECKS
from predcheck.words import count, label, listing

ERROR_TITLE = "Observed − mean predicted probability"
_COLUMNS = {"x": "horizon", "y": "probability", "subject": "id", "state": "state", "model": "model"}


class CohortStat(CheckStat):
    roles = (*_COLUMNS, "observed", "predicted")
    panel_keys: ClassVar[Sequence[str]] = ("state",)

    def call(
        self, frame: pd.DataFrame, whole: pd.DataFrame, roles: Mapping[str, str], options: dict[str, Any]
    ) -> Result:
        history, function = self.request.source, CHECKS[self.check].function
        if history is None:
            names = {"x": "horizon", "y": "observed"}
            return function(
                frame.assign(**{names.get(role, role): frame[column] for role, column in roles.items()}),
                **options,
            )
        self.require_columns(frame, whole, roles)
        columns = {_COLUMNS[role]: column for role, column in roles.items() if role in _COLUMNS}
        return function(history, Predictions(frame, **columns), **options)

    def default_scales(self, result: Any) -> dict[str, dict[str, Any]]:
        """A few evenly spread horizons are their own ticks."""
        horizons = np.sort(result.summary["horizon"].unique())
        are_spread = len(horizons) <= 8 and (np.diff(horizons) > 0.1 * np.ptp(horizons)).all()
        return {"x": {"breaks": list(horizons)}} if are_spread and "horizon" not in self.panel_keys else {}

    def aliases(self, roles: Mapping[str, str]) -> dict[str, str]:
        return {roles[role]: _COLUMNS[role] for role in ("x", "state", "model") if role in roles}


def horizon_title(result: CohortResult) -> str:
    return "Horizon" + (f" ({result.options.time_unit})" if result.options.time_unit else "")


def cohort_subtitle(result: CohortResult) -> str | None:
    options = result.options
    if not result.n_subjects:
        return None
    estimand = "being in each state" if options.estimand == "occupation" else "ever entering each state"
    unit = f" ({options.time_unit})" if options.time_unit else ""
    cohort = f"{count(result.n_subjects, 'subject')} in state {listing(result.start_states, 4, 'or')}"
    return f"Probability of {estimand}, for {cohort} at time {label(options.origin)}{unit}"


def panel_rows(result: Any, **columns: Any) -> pd.DataFrame:
    """One row for each panel, whatever the model."""
    keys = [name for name in (*result.strata, "state") if name != "model"]
    return result.summary[keys].drop_duplicates().assign(**columns)


def _directions(result: Any) -> Marks:
    names = ((np.inf, "↑ Underprediction"), (-np.inf, "↓ Overprediction"))
    return Marks(pd.concat(panel_rows(result, x=-np.inf, y=y, label=text) for y, text in names))


REFERENCE_STYLE = {"color": GREY, "size": 0.35}
ZERO_LINE = Part(
    lambda r: Marks(panel_rows(r, x=-np.inf, xend=np.inf, y=0.0, yend=0.0)),
    "segment",
    REFERENCE_STYLE,
    follows_groups=False,
)
DIRECTIONS = Part(_directions, geom_edge_text, {"show_legend": False}, follows_groups=False)
