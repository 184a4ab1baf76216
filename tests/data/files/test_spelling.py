import pandas as pd
import pytest
from helpers import refused

import predcheck as pc
from predcheck.data.files import delimited


def test_an_ambiguous_mark_needs_a_choice(read):
    content = "TIME;DV\n1;1,250\n2;3,500\n"
    with refused("'1,250'.*decimal"):
        read(content)
    assert [read(content, decimal=mark)["DV"][0] for mark in ",."] == [1.25, 1250]


def test_censored_text_with_decimal_commas(read):
    result = pc.vpc(read("TIME;DV\n1;<0,5\n1;1,5\n1;.\n1;2,5\n"))
    assert result.censoring.loc[0, ["limit", "observed"]].tolist() == [0.5, pytest.approx(1 / 3)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("ID", ["101.1", "101.10", "101.2"]),
        ("ID", ["101.10", "101.2"]),
        ("USUBJID", ["12E3", "1001"]),
        ("ID", ["101 001", "101 002"]),
        ("ID", ["12345678901234567", "12345678901234568"]),
        ("COHORT", ["1.1", "1.10", "1.2"]),
        ("SITE", ["7", "007"]),
        ("ARM", ["0.50", "1.50", "placebo"]),
        ("ARM", ["2.5-10", "2.5-100", "1 000", "<0,5"]),
        ("LESIONS", ["1,2", "2,3"]),
    ],
)
@pytest.mark.parametrize("n_before", [0, 3000])
def test_ids_and_labels_stay_the_text_that_they_were(read, monkeypatch, name, cells, n_before):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 2000)
    cells = [cells[0]] * n_before + cells
    assert list(read(pd.DataFrame({name: cells, "DV": 0.5}).to_csv(index=False))[name]) == cells


@pytest.mark.parametrize("name", ["DOSE", "LEVEL"])
def test_a_number_typed_in_two_ways_is_one_number(read, name):
    assert list(read(f"{name},DV\n2.5,1\n2.50,1\n10,1\n10.0,1\n")[name]) == [2.5, 2.5, 10, 10]


@pytest.mark.parametrize("separator", [";", "\t"])
def test_the_decimal_mark_holds_for_the_whole_file(read, monkeypatch, separator):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 2000)
    start = f"TIME{separator}DV\n" + f"1{separator}1.250\n" * 3000
    table = read(f"{start}2,125{separator}1\n0,5{separator}2.000,5\n")
    assert table.iloc[[0, -2, -1]].to_numpy().tolist() == [[1, 1250], [2.125, 1], [0.5, 2000.5]]
    with refused("'2,125'.*decimal"):
        read(f"{start}2,125{separator}1\n")


def test_a_code_with_a_point_does_not_turn_decimal_commas_into_thousands(read):
    with refused("'2,125'.*decimal"):
        read("VERSION;DV\n1.5;2,125\n1.5;3\n")
    assert list(pc.vpc(read("VERSION;TIME;DV\n1.5;0,5;2,125\n1.5;1;3\n")).records["y"]) == [2.125, 3]
