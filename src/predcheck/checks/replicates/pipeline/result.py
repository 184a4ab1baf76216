"""What the results of all checks against replicates have in common."""

from dataclasses import dataclass
from typing import TypedDict

import pandas as pd

from predcheck.checks.replicates.pipeline.options import BandOptions
from predcheck.checks.shared.keys import Key, stratum_key
from predcheck.checks.shared.result import Result, exclusion_table
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS
from predcheck.data.replicates.study import Study
from predcheck.data.tables.strata import Strata
from predcheck.data.tables.table import Table


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SimulationResult(Result):
    """The result of a check against replicates.

    Attributes
    ----------
    summary : DataFrame
        Every table of compared values has the columns of a comparison: the data's value `observed`, the
        replicates' `median`, and the pointwise prediction interval from `lower` to `upper`. `position` is
        below, inside or above, and `excess` is the distance outside. `global_lower`, `global_upper` and
        `global_position` are the same for the global envelope.
    p_value : float
        The p-value of the global test, or NaN where there is none.
    expected_outside : float
        How many summaries of a replicate lie outside their pointwise intervals, on average.
    n_records, n_subjects, n_replicates : int
        What was compared. `n_subjects` is 0 where the table has no subject column.
    """

    options: BandOptions
    p_value: float
    expected_outside: float
    n_records: int
    n_subjects: int
    n_replicates: int


class StudyFields(TypedDict):
    """The fields of a result that describe its records."""

    stratum_keys: tuple[Key, ...]
    exclusions: pd.DataFrame
    notes: tuple[str, ...]
    inputs: tuple[Table, ...]
    stratum_sizes: tuple[int, ...]
    id_columns: tuple[str, ...]
    n_records: int
    n_subjects: int


def stratum_keys(strata: Strata) -> tuple[Key, ...]:
    """The key of each column that splits the records."""
    names = [str(name) for name in strata.keys]
    return tuple(stratum_key(name, is_endpoint=name.upper() in ENDPOINT_COLUMNS) for name in names)


def study_fields(study: Study) -> StudyFields:
    """What a result says of its records."""
    ids = study.records.ids
    return StudyFields(
        stratum_keys=stratum_keys(study.strata),
        exclusions=exclusion_table(study.exclusions),
        notes=study.notes,
        inputs=study.tables,
        stratum_sizes=() if ids is None else study.strata.sizes(study.subjects),
        id_columns=() if ids is None else (str(ids.name),),
        n_records=len(study),
        n_subjects=study.n_subjects,
    )
