"""The options of PsN's vpc command as predcheck's. One that is not listed here is refused."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from predcheck.errors import InputError
from predcheck.words import listing

_RENAMED = {"idv": "x", "dv": "y", "stratify_on": "by", "lloq": "lloq", "uloq": "uloq", "censor": "dropout"}
_TRANSLATED = ("confidence_interval", "lower_bound", "predcorr", "varcorr", "lnDV")
BINNING = ("auto_bin", "bin_array", "bin_by_count", "min_points_in_bin", "no_of_bins", "single_bin_size")
"""Their outcome is in vpc_bins.txt."""
# These decide how the two tables were made, or add output that is no part of a VPC.
_OF_THE_TABLES = """
    samples copy_data fine_pi flip_comments in_filter irep keep_estimation lst_file mirrors msfo_file
    n_simulation_models noprediction offset_rawres orig_table rawres_input sim_model sim_table
"""
# Common to all PsN's tools, these decide how NONMEM is run and which files are kept.
_OF_THE_RUN = """
    abort_on_fail accepted_ofv_difference add_retries always_datafile_in_nmrun check_nmtran citations clean
    compress condition_number_limit correlation_limit crash_restarts cwres d2u debug debug_rmd degree
    directory display_iterations email_address extra_files extra_output handle_crashes handle_msfo html iofv
    large_omega_cv_limit large_sigma_cv_limit large_theta_cv_limit last_est_complete lsf_job_name lsf_options
    lsf_project_name lsf_queue lsf_resources lsf_sleep lsf_ttl max_runtime maxevals min_retries
    missing_data_token model_subdir near_bound_sign_digits near_zero_boundary_limit nice niter_eonly nm_output
    nm_version nmfe nmfe_options nmqual nodes omega_before_pk outputfile parafile pdf picky precision
    prepend_model_file_name psn_record_order quick_summarize retries rmarkdown rplots run_on_lsf run_on_sge
    run_on_slurm run_on_torque run_on_ud run_on_zink sde seed send_email sge_prepend_flags sge_queue
    sge_resource shrinkage sign_digits_off_diagonals significant_digits_accept silent slurm_account
    slurm_cluster slurm_partition slurm_prepend_flags so standardised_output subset_variable_rplots
    template_directory_rplots template_file_rplots threads torque_prepend_flags torque_queue tweak_inits
    verbose warn_with_trace zip
"""
_ACCEPTED = frozenset([*_RENAMED, *_TRANSLATED, *BINNING, *_OF_THE_TABLES.split(), *_OF_THE_RUN.split()])


def recorded_options(lines: Iterable[str], command: str) -> dict[str, str]:
    """Those that have a value. PsN leaves lists out of its record, so the command is read too."""
    pairs = (re.fullmatch(r"-(\w+)=(.+)", line.strip()) for line in lines)
    recorded = {pair[1]: pair[2] for pair in pairs if pair}
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "quoted", command)
    # PsN saves the command without its quotes, so what follows these options may be their value.
    unquoted = re.sub(r"(_options|_flags)=(\s*--?[\w-]+(=\S*)?)+", r"\1", unquoted)
    for typed, value in re.findall(r"\s--?(?!no-)(\w+)=?(\S*)", unquoted):
        # PsN takes any abbreviation, in any letter case.
        meant = [name for name in sorted(_ACCEPTED) if name.lower().startswith(typed.lower())]
        if len(meant) == 1 and meant[0] in BINNING:
            recorded.setdefault(meant[0], value)
        elif not meant and typed.removeprefix("no") not in _ACCEPTED:
            recorded.setdefault(typed, value or "1")
    return recorded


def translated(recorded: Mapping[str, str], folder: str, has_own_bins: bool) -> dict[str, Any]:
    """With `has_own_bins` the user has stated bins, so that PsN's may overlap."""

    def is_on(name: str) -> bool:
        return recorded.get(name, "0") != "0"

    accepted = _ACCEPTED | {"overlap_percent"} if has_own_bins else _ACCEPTED
    refused = [
        f"-{name}" for name in recorded if name not in accepted and (is_on(name) or name == "refstrat")
    ]
    scale = recorded.get("lnDV", "0")
    if scale not in ("0", "1", "2"):
        refused.append(f"-lnDV={scale}")
    if is_on("varcorr") and not is_on("predcorr"):
        refused.append("-varcorr without -predcorr")
    if refused:
        raise InputError(
            f"{folder} was run with {listing(refused)}, which predcheck does not reproduce. Name the two "
            "tables in m1, and state the options that you want."
        )
    options: dict[str, Any] = {ours: recorded[name] for name, ours in _RENAMED.items() if name in recorded}
    if "by" in options:  # PsN only adds any further columns to the tables.
        options["by"] = options["by"].split(",")[0]
    options |= {"convention": "psn", "pool_endpoints": True}
    if "confidence_interval" in recorded:
        options["interval"] = f"{recorded['confidence_interval']}e-2"
    if is_on("predcorr"):
        options["pred"] = "PRED"
        if is_on("lnDV"):
            options["correction"] = "additive_variability" if is_on("varcorr") else "additive"
        else:
            options["correction"] = "variability" if is_on("varcorr") else "proportional"
    if "lower_bound" in recorded:
        options["lower_bound"] = recorded["lower_bound"]
    if scale == "1":
        options["back_transform"] = "exp"
        if "lloq" in options or "uloq" in options:
            options["limit_scale"] = "original"
    return options
