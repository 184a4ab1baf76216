"""The options of PsN's vpc command as predcheck's. One that is not listed here is refused."""

import re
from collections.abc import Iterable, Mapping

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
    """The options that have a value. PsN leaves lists out of its record, so the command is read too."""
    recorded = {}
    for line in lines:
        if option := re.fullmatch(r"-(?P<name>\w+)=(?P<value>.+)", line.strip()):
            recorded[option["name"]] = option["value"]
    for typed, value in _typed_options(command):
        # PsN takes any abbreviation, in any letter case.
        meant = [name for name in _ACCEPTED if name.lower().startswith(typed.lower())]
        is_unknown = not meant and typed.removeprefix("no") not in _ACCEPTED
        if len(meant) == 1 and meant[0] in BINNING:
            recorded.setdefault(meant[0], value)
        elif is_unknown:
            recorded.setdefault(typed, value or "1")
    return recorded


def _typed_options(command: str) -> list[tuple[str, str]]:
    """The name and the value of each option in a command, except those that are switched off with -no-."""
    command = re.sub(r"\"[^\"]*\"|'[^']*'", "quoted", command)
    # PsN saves the command without its quotes, so what follows these options may be their value.
    command = re.sub(r"(_options|_flags)=(\s*--?[\w-]+(=\S*)?)+", r"\1", command)
    return re.findall(r"\s--?(?!no-)(\w+)=?(\S*)", command)


def translated(recorded: Mapping[str, str], folder: str, *, has_own_bins: bool) -> dict[str, str | bool]:
    """The options of `vpc` that reproduce PsN's. With `has_own_bins` the user has stated other bins."""
    _refuse_unreproduced(recorded, folder, has_own_bins=has_own_bins)
    options: dict[str, str | bool] = {}
    for psn_name, name in _RENAMED.items():
        if psn_name in recorded:
            options[name] = recorded[psn_name]
    if "stratify_on" in recorded:  # PsN only adds any further columns to the tables.
        options["by"] = recorded["stratify_on"].split(",")[0]
    options["convention"] = "psn"
    options["pool_endpoints"] = True
    if "confidence_interval" in recorded:
        options["interval"] = f"{recorded['confidence_interval']}e-2"  # From a percentage.
    if _is_on(recorded, "predcorr"):
        options["pred"] = "PRED"
        options["correction"] = _correction(recorded)
    if "lower_bound" in recorded:
        options["lower_bound"] = recorded["lower_bound"]
    if recorded.get("lnDV") == "1":
        options["back_transform"] = "exp"
        if "lloq" in options or "uloq" in options:
            options["limit_scale"] = "original"
    return options


def _is_on(recorded: Mapping[str, str], name: str) -> bool:
    return recorded.get(name, "0") != "0"


def _correction(recorded: Mapping[str, str]) -> str:
    """The kind of prediction correction. It is additive where the outcome is a logarithm."""
    corrects_variability = _is_on(recorded, "varcorr")
    if _is_on(recorded, "lnDV"):
        return "additive_variability" if corrects_variability else "additive"
    return "variability" if corrects_variability else "proportional"


def _refuse_unreproduced(recorded: Mapping[str, str], folder: str, *, has_own_bins: bool) -> None:
    accepted = set(_ACCEPTED)
    if has_own_bins:  # It then does not matter that PsN's bins overlap.
        accepted.add("overlap_percent")
    refused = []
    for name in recorded:
        # The value of refstrat is a stratum, so 0 does not switch it off.
        if name not in accepted and (_is_on(recorded, name) or name == "refstrat"):
            refused.append(f"-{name}")
    scale = recorded.get("lnDV", "0")
    if scale not in ("0", "1", "2"):
        refused.append(f"-lnDV={scale}")
    if _is_on(recorded, "varcorr") and not _is_on(recorded, "predcorr"):
        refused.append("-varcorr without -predcorr")
    if refused:
        raise InputError(
            f"{folder} was run with {listing(refused)}, which predcheck does not reproduce. Name the two "
            "tables in m1, and state the options that you want."
        )
