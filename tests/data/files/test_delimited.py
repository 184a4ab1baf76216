import gzip

import pytest
from helpers import assert_same, refused
from sample_tables import CLEAN, TABLE

import predcheck as pc
from predcheck.data.files import delimited

EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")

HEAD, BODY = CLEAN.split("\n", 1)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        EUROPEAN,
        "sep=;\n" + EUROPEAN,
        EUROPEAN.replace("1250,25", "1.250,25"),
        CLEAN.replace("1250.25", '"1,250.25"'),
        TABLE.to_csv(index=False, sep="\t"),
        TABLE.to_csv(index=False, sep=" "),
        TABLE.to_csv(index=False, quoting=1),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-2e", "−2e"),
        CLEAN.encode("utf-8-sig"),
        "Study 1\n\n" + CLEAN,
        "Study 1,,,\nExported,today,,\n,,,\n" + CLEAN,
        f"{HEAD}\n\n,,,\n{BODY}\n  \n,,,\n",
        f" ID , TIME,DV ,SITE\n{BODY}",
        CLEAN.replace("\n008", f"\n{HEAD}\n008"),
    ],
)
def test_text_as_people_save_it(read, content):
    assert_same(read(content), TABLE)


def test_text_far_down_a_column_and_cells_across_pieces(read, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 100)
    table = read("TIME,DV,NOTE\n" + '1,2.5,"two\nlines"\n' * 600 + "2,<0.5,\n")
    assert (len(table), set(table["NOTE"].dropna())) == (601, {"two\nlines"})
    assert pc.vpc(table).bins["n_censored"].sum() == 1


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "t.csv is empty"),
        ("ID,DV\n", "t.csv", "no rows"),
        ("1,2\n3,4\n", "t.csv", "no line of column names"),
        ("ID,TIME,DV\n1,2,3\n1,3,4\n1,4", "t.csv", "'1,4' has 2 fields, not 3"),
        ("TIME,DV\n1,2\n2,oops\n", "t.csv", "t.csv, column DV, row 2: 'oops' is not a number"),
        ('TIME,DV,NOTE\n1,2,a\n2,3,"b\n3,4,c\n4,5,d\n', "t.csv", "is not closed"),
        ("TIME,DV\n1,2\n,3\n", "t.csv", "column TIME, row 2 is missing"),
        ("TIME,DV,DV\n1,2,3\n", "t.csv", "two columns named DV"),
        ("time,Time,DV\n1,2,3\n", "t.csv", "name one exactly"),
        (bytes(range(256)), "t.csv", "not text"),
        (gzip.compress(CLEAN.encode())[:-12], "t.csv.gz", "cannot be read"),
        (b"nonsense", "t.zip", "cannot be read"),
        (b"nonsense", "t.xlsx", "cannot be read"),
        (b"nonsense", "t.parquet", "cannot be read as Parquet"),
        (b"nonsense", "t.xpt", "cannot be read as a SAS"),
    ],
)
def test_damaged_files(read, content, name, message):
    with refused(message):
        pc.vpc(read(content, name))


def test_a_row_that_is_empty_only_in_the_wanted_columns_is_kept(read):
    assert len(read("ID,DV\n1,2\n,\n2,\n3,4\n", columns=["DV"])) == 3
