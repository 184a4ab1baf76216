import contextlib

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, nonmem_text, refused
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sample_tables import OBSERVED, SIMULATED, edits, mutated

import predcheck as pc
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
