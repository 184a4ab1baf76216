import unicodedata

import numpy as np
from helpers import one_bin, refused

import predcheck as pc


def test_strata_that_differ_only_in_case_are_ambiguous(read):
    with refused("both 'Male' and 'male'"):
        pc.vpc(read("TIME,DV,SEX\n1,1,Male\n1,2,male\n"), by="SEX")


def test_labels_that_differ_in_form_or_punctuation_are_one_stratum():
    spellings = [
        "Málaga",
        "Málaga",
        unicodedata.normalize("NFD", "Málaga"),
        "Málaga.",
        "Málaga\u00a0",
        "\uff2dálaga",
    ]
    table = one_bin(range(8), SITE=[*spellings, "ER+", "ER-"])
    for column in (table["SITE"], table["SITE"].astype("category")):
        bins = pc.vpc(table.assign(SITE=column), by="SITE").bins
        assert dict(zip(bins["SITE"], bins["n"], strict=True)) == {"ER+": 1, "ER-": 1, "Málaga": 6}
    assert len(pc.vpc(table, bins="SITE").bins) == 3
    levels = pc.categorical_vpc(table.assign(DV=table["SITE"]), np.array([["Málaga,"] * 8, ["ER+"] * 8] * 10))
    assert list(levels.summary["observed"]) == [1 / 8, 1 / 8, 6 / 8]
