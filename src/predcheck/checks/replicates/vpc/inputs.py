"""From a VPC's arguments to its records: two tables, a PsN folder, or one side alone."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.other_design import OtherDesign
from predcheck.data.replicates.loading import load_study
from predcheck.data.replicates.long_simulation import LongSimulation
from predcheck.data.replicates.psn import read_psn_folder
from predcheck.data.replicates.simulation import SimulatedLike, as_replicates
from predcheck.data.replicates.study import Study
from predcheck.data.tables.reading import TableLike, as_table
from predcheck.errors import InputError, UnusedOption
from predcheck.options import validated

_NEED_A_SIMULATION = ("interval", "simulation", "pred_source", "design", "test", "removed")


class VpcInputs(NamedTuple):
    study: Study
    options: VpcOptions
    other_design: OtherDesign | None = None


def _records(table: TableLike, simulated: SimulatedLike | None, options: VpcOptions) -> Study:
    return load_study(
        table,
        simulated,
        options,
        numbers=(options.pred, options.lower_bound, options.lloq, options.uloq),
        labels=options.bin_columns,
        flag_column=options.censored,
        dropout=options.dropout,
    )


def _observations_alone(observed: TableLike | None, options: VpcOptions) -> VpcInputs:
    if observed is None or options.corrects_variability:
        raise InputError("This VPC needs a simulation.")
    options.refuse_stated(_NEED_A_SIMULATION, "without a simulation")
    return VpcInputs(_records(observed, None, options), options)


def _simulation_alone(simulated: SimulatedLike, stated: Mapping[str, Any]) -> VpcInputs:
    """The first replicate stands in for the observed records, which the bins and references come from."""
    if stated.get("design") == "observed":
        raise UnusedOption("design", "without observed records")
    options = validated(VpcOptions, {**stated, "design": "other"})
    options.refuse_stated(["removed"], "without observed records")
    simulation = LongSimulation.of(as_replicates(simulated), options, None)
    stand_in = as_table(simulation.first_replicate(options), "simulated table")
    other_design = OtherDesign(simulation, options.dropout, is_alone=True)
    return VpcInputs(_records(stand_in, None, options), options, other_design)


def read_inputs(
    observed: TableLike | None, simulated: SimulatedLike | None, stated: Mapping[str, Any]
) -> VpcInputs:
    """`stated` holds the options that the caller gave. A PsN folder adds those that it recorded."""
    if isinstance(observed, str | Path) and Path(observed).is_dir() and simulated is None:
        folder = read_psn_folder(Path(observed), stated)
        inputs = _read_tables(folder.observed, folder.simulated, folder.options)
        return inputs._replace(study=replace(inputs.study, notes=(folder.note, *inputs.study.notes)))
    return _read_tables(observed, simulated, stated)


def _read_tables(
    observed: TableLike | None, simulated: SimulatedLike | None, stated: Mapping[str, Any]
) -> VpcInputs:
    options = validated(VpcOptions, stated)
    if simulated is None:
        return _observations_alone(observed, options)
    if observed is None:
        return _simulation_alone(simulated, stated)
    table = as_table(observed, "observed table")
    if options.design == "other":
        simulation = LongSimulation.of(as_replicates(simulated), options, table)
        return VpcInputs(_records(table, None, options), options, OtherDesign(simulation, options.dropout))
    return VpcInputs(_records(table, simulated, options), options)
