import contextlib
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, assert_same, nonmem_text, refused
from hypothesis import example, given, settings
from hypothesis import strategies as st

import predcheck as pc
from predcheck import simulate
from predcheck.data.files import delimited
from predcheck.data.files.nonmem import fixed_width_fields

FORMATS = [
    ("{:12.4E}", ""),
    ("{:11.4E}", ","),
    ("{:11.4E}", "\t"),
    ("{:15.8E}", " "),
    ("{:12.4f}", ""),
    ("{:.5g}", " "),
    ("{:10.5g}    ", ""),
    ('"{:11.4E}"', " "),
]
TRIAL = simulate.pk_study(8, 20, seed=5)
OBSERVED, SIMULATED = (
    TRIAL.observed[["ID", "TIME", "DV", "PRED", "DOSE"]].round(2),
    TRIAL.simulated.drop(columns="REP").round(2),
)
PSN_OPTIONS = (
    "-confidence_interval=90\n-dv=DV\n-idv=TIME\n-lnDV=0\n"
    "-predcorr=1\n-stratify_on=DOSE\n-levels=\n-lloq=0.3\n"
)
PSN_BINS = "-bin_array=0,30\n-bin_array=0,2,30:0,5,30:0,9,30\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="table"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode("latin-1"))
        return tmp_path / name

    return write


@settings(max_examples=150)
@given(
    st.integers(0, 10**6),
    st.sampled_from(FORMATS),
    st.booleans(),
    st.booleans(),
    st.sampled_from([None, 7]),
    st.sampled_from([64, 2**20]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_every_layout_reads_back(write, seed, layout, banner, labels, rows, chunk, newline):
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(
        generator.normal(0, 50, (generator.integers(1, 30), 3)).round(2), columns=["ID", "TIME", "DV"]
    )
    path = write(nonmem_text(table, rows, banner, labels, *layout).replace("\n", newline))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "CHUNK_BYTES", 100 + chunk)
        assert_same(pc.read_table(path, names=() if labels else list(table)), table)


@pytest.mark.parametrize("rows", [None, 9, len(OBSERVED)])
def test_replicates_come_from_the_observed_table_not_from_banners(write, monkeypatch, rows):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 1000)
    result = pc.vpc(
        write(nonmem_text(OBSERVED), "sdtab"), write(nonmem_text(SIMULATED, rows), "simtab"), pred="PRED"
    )
    assert_same(result.summary, pc.vpc(OBSERVED, SIMULATED, pred="PRED").summary)


def test_fortran_spellings(write):
    table = pc.read_table(
        write(
            "TABLE NO.  1\n TIME DV DV\n  1.0000E+00  1.5000-100  1.5000-100\n  2.0000E+00 . .\n 3.0 2.5D+01"
            " 2.5D+01\n"
        )
    )
    assert_same(table, pd.DataFrame({"TIME": [1, 2, 3], "DV": [1.5e-100, np.nan, 25]}))
    assert table["DV"][0] == 1.5e-100


def test_overflow_matters_only_in_a_needed_column(write):
    path = write("TABLE NO.  1\n TIME DV WRES\n  1.0 2.0 ********\n  2.0 3.0 1.0\n")
    assert pc.vpc(path).n_records == 2
    with refused("WRES, row 1.*FORMAT"):
        pc.vpc(path, y="WRES")


@pytest.mark.parametrize("n_cut", [3, 15])
def test_cut_off_mid_line(write, n_cut):
    with refused("cut off"):
        pc.vpc(OBSERVED, write(nonmem_text(SIMULATED)[:-n_cut]))


def test_two_different_tables_in_one_file(write):
    with refused("more than one table|not a number"):
        pc.vpc(write(nonmem_text(OBSERVED) + nonmem_text(OBSERVED.rename(columns={"PRED": "WT"}))))


def test_merged_ids_name_idformat(write):
    observed, simulated = (table.assign(ID=table["ID"] + 1_000_000) for table in (OBSERVED, SIMULATED))
    with refused("IDFORMAT"):
        pc.vpc(write(nonmem_text(observed)))
    result = pc.vpc(observed, write(nonmem_text(simulated)))
    assert_same(result.summary, pc.vpc(OBSERVED, SIMULATED).summary)
    assert "IDFORMAT" in result.notes[0]


def test_an_id_that_comes_back_is_a_new_subject(write):
    assert pc.vpc(write(nonmem_text(pd.concat([OBSERVED, OBSERVED])))).n_subjects == 16


def test_tables_of_a_run_and_a_split_simulation(write):
    first_only = OBSERVED[["ID", "DOSE"]].drop_duplicates()
    tables = [
        write(nonmem_text(t), name)
        for name, t in (
            ("sdtab", OBSERVED.iloc[:, :3]),
            ("patab", OBSERVED[["ID", "PRED"]]),
            ("catab", first_only),
        )
    ]
    assert_same(pc.read_table(tables), OBSERVED)
    half = len(SIMULATED) // 2
    parts = [
        write(nonmem_text(SIMULATED[:half]), "sim1"),
        write(nonmem_text(SIMULATED[half:].iloc[:, ::-1]), "sim2"),
    ]
    assert_same(pc.vpc(tables, parts, by="DOSE").summary, pc.vpc(OBSERVED, SIMULATED, by="DOSE").summary)
    with refused("To be joined"):
        pc.read_table([tables[0], write(nonmem_text(first_only[1:]), "short")])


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


edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 15), st.text('\n ,:="*.-+E019TAN\0\xff', max_size=4)),
    min_size=1,
    max_size=4,
)


def mutated(text, changes):
    for place, n_removed, inserted in changes:
        at = int(place * len(text))
        text = text[:at] + inserted + text[at + n_removed :]
    return text


@settings(max_examples=300)
@example(changes=[(0.0, 5, '"\n')])
@given(edits)
def test_a_damaged_table_is_refused_or_has_its_rows(write, changes):
    with contextlib.suppress(pc.InputError):
        assert len(pc.read_table(write(mutated(nonmem_text(OBSERVED, 20), changes)))) >= len(
            OBSERVED
        ) - 2 * len(changes)


@settings(max_examples=150)
@given(edits)
def test_a_damaged_simulation_is_refused_or_whole(write, changes):
    with contextlib.suppress(pc.InputError):
        assert pc.vpc(OBSERVED, write(mutated(nonmem_text(SIMULATED, 100), changes))).n_replicates == 20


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


@pytest.mark.parametrize("reach", [17, 60])
def test_default_format_gives_the_same_bits_as_python(write, reach):
    generator = np.random.default_rng(reach)
    values = (
        generator.uniform(1, 10, 20_000)
        * generator.choice([-1, 1, 0], 20_000)
        * 10.0 ** generator.integers(-reach, reach, 20_000)
    )
    table = pc.read_table(write(nonmem_text(pd.DataFrame({"A": values, "B": -values}))))
    assert list(table["A"]) == list(-table["B"]) == [float(f"{value:.4E}") for value in values]


@pytest.mark.parametrize("place", range(12))
def test_any_stray_character_in_a_field_is_noticed(place):
    line = b"  1.2345E+01\n"
    for stray in set(range(33, 256)) - set(b"0123456789+-.Ee"):
        assert fixed_width_fields(line + line[:place] + bytes([stray]) + line[place + 1 :], 1, [0]) is None
