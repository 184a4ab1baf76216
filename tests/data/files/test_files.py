import gzip
import zipfile

import pandas as pd
import pyreadstat
import pytest
from helpers import assert_same, refused

import predcheck as pc
from predcheck import errors
from predcheck.data.files import delimited

TABLE = pd.DataFrame(
    {
        "ID": ["007", "008", "010"],
        "TIME": [0.5, 1, 1250.25],
        "DV": [1.25, -2e-5, 3],
        "SITE": ["NA", "Málaga", "a, b"],
    }
)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")
HEAD, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return pc.read_table(tmp_path / name, **options)

    return read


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


def test_row_numbers_from_r_and_pandas(read):
    numbered = TABLE.to_csv(lineterminator="\n")
    for content in (numbered, numbered[1:]):
        assert_same(read(content)[list(TABLE)], TABLE)


def test_packed_and_binary_formats(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("folder/t.csv", CLEAN)
        archive.writestr("__MACOSX/._t.csv", "x")
    TABLE.to_parquet(tmp_path / "t.parquet")
    TABLE.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    pyreadstat.write_xport(TABLE, tmp_path / "t.xpt")
    for name in ("t.csv.gz", "t.zip", "t.parquet", "t.xlsx", "t.xpt"):
        assert_same(pc.read_table(tmp_path / name), TABLE)
        assert_same(pc.read_table(tmp_path / name, columns=["dv"]), TABLE[["DV"]])


def test_sas7bdat(request):
    """The file is TABLE, written by R's haven."""
    assert_same(pc.read_table(request.config.rootpath / "tests/samples" / "table.sas7bdat"), TABLE)


def test_a_workbook_of_several_sheets_needs_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        TABLE.head(1).to_excel(workbook, sheet_name="old", index=False)
        TABLE.to_excel(workbook, sheet_name="new", index=False)
    with refused("sheets old and new"):
        pc.read_table(tmp_path / "t.xlsx")
    assert_same(pc.read_table(tmp_path / "t.xlsx", sheet="new"), TABLE)


def test_an_ambiguous_mark_needs_a_choice(read):
    content = "TIME;DV\n1;1,250\n2;3,500\n"
    with refused("'1,250'.*decimal"):
        read(content)
    assert [read(content, decimal=mark)["DV"][0] for mark in ",."] == [1.25, 1250]


def test_text_far_down_a_column_and_cells_across_pieces(read, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 100)
    table = read("TIME,DV,NOTE\n" + '1,2.5,"two\nlines"\n' * 600 + "2,<0.5,\n")
    assert (len(table), set(table["NOTE"].dropna())) == (601, {"two\nlines"})
    assert pc.vpc(table).bins["n_censored"].sum() == 1


def test_censored_text_with_decimal_commas(read):
    result = pc.vpc(read("TIME;DV\n1;<0,5\n1;1,5\n1;.\n1;2,5\n"))
    assert result.censoring.loc[0, ["limit", "observed"]].tolist() == [0.5, pytest.approx(1 / 3)]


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


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "sdtab001").touch()
    with refused("does not exist. Did you mean 'sdtab001'"):
        pc.read_table(tmp_path / "sdtab01")


def test_strata_that_differ_only_in_case_are_ambiguous(read):
    with refused("both 'Male' and 'male'"):
        pc.vpc(read("TIME,DV,SEX\n1,1,Male\n1,2,male\n"), by="SEX")


def test_unpacked_size_is_limited(read, tmp_path, monkeypatch):
    monkeypatch.setitem(errors.LIMITS, "unpacked bytes", 50)
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    with refused("unpacked bytes"):
        pc.read_table(tmp_path / "t.zip")
    with refused("unpacked bytes"):
        read(gzip.compress(CLEAN.encode()), "t.gz")


def test_a_row_that_is_empty_only_in_the_wanted_columns_is_kept(read):
    assert len(read("ID,DV\n1,2\n,\n2,\n3,4\n", columns=["DV"])) == 3


def test_full_width_digits_and_a_wrong_encoding(read):
    assert list(read("ID,DV\n1,\uff12\uff0e\uff15\n2,4\n")["DV"]) == [2.5, 4]
    with refused("encoding"):
        read(CLEAN, encoding="no-such")


def test_a_simulation_is_streamed_not_loaded_whole(trial_files):
    simulated = pc.vpc(*trial_files, pred="PRED", by="SEX").inputs[1]
    assert simulated._frame is None


LABELS = ["≤50 kg", "\u00b5g/L", "Łódź", "Москва", "Müller"]


def labelled(label):
    return f"ID,DV,SITE\n1,2.5,{label}\n2,3.5,x\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("label", LABELS)
def test_utf8_is_never_taken_for_another_encoding(read, label, encoding):
    assert read(labelled(label).encode(encoding)).to_dict("list") == {
        "ID": [1, 2],
        "DV": [2.5, 3.5],
        "SITE": [label, "x"],
    }


@pytest.mark.parametrize(
    ("encoding", "label"),
    [("cp1252", "Müller"), ("cp1250", "Łódź"), ("cp1251", "Москва"), ("utf-16", "≤50"), ("utf-16-le", "a")],
)
def test_any_other_encoding_must_be_stated(read, encoding, label):
    content = labelled(label).encode(encoding)
    with refused("option encoding: cp1252"):
        read(content)
    assert read(content, encoding=encoding)["SITE"][0] == label


def test_a_stray_byte_is_found_past_the_head_and_in_an_unused_column(read, monkeypatch):
    monkeypatch.setattr(delimited, "_HEAD_BYTES", 100)
    with refused("option encoding"):
        read(b"DV,SITE\n" + b"1,a\n" * 50_000 + "1,Müller\n".encode("cp1252"), columns=["DV"])


def test_the_encoding_of_a_sas_file(tmp_path, read):
    pyreadstat.write_xport(pd.DataFrame({"SITE": ["Müller", "M?ller"]}), tmp_path / "utf8.xpt")
    assert pc.read_table(tmp_path / "utf8.xpt")["SITE"][0] == "Müller"
    content = (tmp_path / "utf8.xpt").read_bytes().replace("Müller".encode(), "Müller ".encode("cp1252"))
    with refused("option encoding: cp1252"):
        read(content, "t.xpt")
    for encoding in ("cp1252", "windows-1252", "latin_1"):
        assert read(content, "t.xpt", encoding=encoding)["SITE"][0] == "Müller"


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


@pytest.mark.parametrize("title", ["", "Study 1,,,\n"])
@pytest.mark.parametrize("first", ["1,x,0.5,2.5", "1,x,0.5,BLQ", "A1,x,0.5,2.5"])
def test_a_column_without_a_name_does_not_cost_the_header(read, title, first):
    table = read(f"{title}ID,,TIME,DV\n{first}\n{first[0]},y,1,3.5\n{first[0]},z,2,BLQ\n")
    assert (list(table), list(table["TIME"])) == (["ID", "", "TIME", "DV"], [0.5, 1, 2])


@pytest.mark.parametrize(("suffix", "engine"), [(".xlsx", "openpyxl"), (".ods", "odf")])
def test_cells_of_a_workbook_keep_their_types(tmp_path, suffix, engine):
    cells = {
        "ID": ["007", "1.10", "1.1"],
        "TIME": [1.125, "2,25", 2.375],
        "DV": [1.125, "<0,5", 3],
        "DAY": pd.to_datetime(["2020-02-01"] * 3),
    }
    pd.DataFrame(cells).to_excel(tmp_path / f"t{suffix}", index=False, engine=engine)
    table = pc.read_table(tmp_path / f"t{suffix}")
    assert_same(
        table, pd.DataFrame(cells | {"TIME": [1.125, 2.25, 2.375]}).astype({"DAY": table["DAY"].dtype})
    )
    result = pc.vpc(table)
    assert (result.records["y"][0], result.censoring["limit"][0]) == (1.125, 0.5)


def test_an_error_cell_is_refused_only_where_it_is_needed(tmp_path, request):
    cells = {"TIME": [1, 2, 3], "DV": [1, "#N/A", 3], "CP": [1, 2, "#DIV/0!"], "ARM": ["a", "#REF!", "a"]}
    path = tmp_path / "t.xlsx"
    pd.DataFrame(cells).to_excel(path, index=False, startrow=1)
    assert pc.vpc(path).exclusions.to_numpy().tolist() == [["no DV", 1]]
    with refused("#DIV/0! in cell C5"):
        pc.vpc(path, y="CP")
    with refused("#REF! in cell D4"):
        pc.vpc(path, y="TIME", by="ARM")
    with refused("in cell B3"):
        pc.vpc(request.config.rootpath / "tests/samples" / "error_cell.xls")


def test_file_options_that_the_format_has_no_use_for(tmp_path, read):
    TABLE.to_parquet(tmp_path / "t.parquet")
    with refused("decimal has no use for t.parquet"):
        pc.read_table(tmp_path / "t.parquet", decimal=",")
    with refused("sheet has no use"):
        read(CLEAN, sheet="first")


@pytest.mark.parametrize("comments", ["# made by, me, today\n", "C made by, me, today\n", "# a b c d\n" * 12])
@pytest.mark.parametrize("mark", ["", "#"])
def test_comments_above_the_header(read, comments, mark):
    assert read(f"{comments}{mark}ID,TIME,DV\n1,1,2\n1,2,3\n").to_dict("list") == {
        f"{mark}ID": [1, 1],
        "TIME": [1, 2],
        "DV": [2, 3],
    }


def test_rows_with_one_field_more_than_the_header(read):
    assert list(read("ID,DV\n1,2,haemolysed\n1,5,late\n")["DV"]) == [2, 5]
    with refused("has 3 fields, not 2"):
        read("ID,DV\n1,2,5\n1,5,5\n")
