import contextlib
import zipfile

import pytest
from helpers import EDGES, assert_same, nonmem_text, refused
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_tables import OBSERVED, SIMULATED, edits, mutated

import predcheck as pc

PSN_OPTIONS = (
    "-confidence_interval=90\n-dv=DV\n-idv=TIME\n-lnDV=0\n"
    "-predcorr=1\n-stratify_on=DOSE\n-levels=\n-lloq=0.3\n"
)

PSN_BINS = "-bin_array=0,30\n-bin_array=0,2,30:0,5,30:0,9,30\n"


def psn_folder(write, options=PSN_OPTIONS, bins=PSN_BINS):
    write(options, "version_and_option_info.txt")
    write(nonmem_text(OBSERVED), "m1/vpc_original.npctab.dta")
    write(nonmem_text(SIMULATED), "m1/vpc_simulation.1.npctab.dta")
    return write(bins, "vpc_bins.txt").parent


def test_psn_folder_and_the_users_overrides(write):
    folder = psn_folder(write)
    recorded = {"pred": "PRED", "by": "DOSE", "lloq": 0.3, "interval": 0.9, "convention": "psn"}
    expected = pc.vpc(
        OBSERVED, SIMULATED, bins={50: [0, 2, 30], 150: [0, 5, 30], 400: [0, 9, 30]}, **recorded
    ).summary
    assert_same(pc.vpc(folder).summary, expected)
    assert_same(
        pc.vpc(folder, by=[], bins=EDGES, pred=None).summary,
        pc.vpc(OBSERVED, SIMULATED, bins=EDGES, **recorded | {"by": [], "pred": None}).summary,
    )
    with zipfile.ZipFile(folder / "m1.zip", "w") as archive:
        for path in list((folder / "m1").iterdir()):
            archive.write(path, f"m1/{path.name}")
            path.unlink()
    assert_same(pc.vpc(folder).summary, expected)


@pytest.mark.parametrize(
    "option", ["refcorr=DOSE=100", "overlap_percent=50", "mix=1", "lnDV=3", "new_option=1"]
)
def test_a_psn_option_that_is_not_understood_is_refused(write, option):
    with refused(f"run with -{option.split('=')[0]}"):
        pc.vpc(psn_folder(write, f"{PSN_OPTIONS}-{option}\n"))


def test_psns_command_is_read_too(write):
    folder = psn_folder(write, PSN_OPTIONS + "-mix=0\n-threads=4\n-nmfe_options=-prdefault\n")
    write(
        "/opt/psn-5/vpc run1.mod -samp=20 --dir=vpc-1 -no-copy_data -nmfe_options=-prdefault -xmloff",
        "command.txt",
    )
    assert pc.vpc(folder).n_replicates == 20
    write("vpc run1.mod -samples=20 -refcorr=DOSE=100", "command.txt")
    with refused("-refcorr"):
        pc.vpc(folder)
    write("vpc run1.mod -samples=20 -bin_array=1,3", "command.txt")
    (folder / "vpc_bins.txt").unlink()
    with refused("no vpc_bins.txt"):
        pc.vpc(folder)


def test_psns_bins_are_ceilings(write):
    first = OBSERVED["TIME"].min()
    folder = psn_folder(write, "-idv=TIME\n", f"-bin_array={first},5,30\n")
    counts = [(OBSERVED["TIME"] <= end).sum() for end in (first, 5, 30)]
    assert list(pc.vpc(folder).bins["n"].cumsum()) == counts


def test_psns_bins_follow_their_strata_through_a_filter(write):
    folder = psn_folder(write)
    assert list(pc.vpc(folder, filter="DOSE == 150").bins["right"]) == [5, 30]


def test_not_a_psn_folder(tmp_path):
    with refused("not a PsN vpc folder"):
        pc.vpc(tmp_path)


@settings(max_examples=100)
@given(edits, st.booleans())
def test_a_damaged_psn_folder_is_refused_or_whole(write, changes, in_bins):
    folder = (
        psn_folder(write, bins=mutated(PSN_BINS, changes))
        if in_bins
        else psn_folder(write, mutated(PSN_OPTIONS, changes))
    )
    with contextlib.suppress(pc.InputError):
        assert pc.vpc(folder).n_replicates == 20
