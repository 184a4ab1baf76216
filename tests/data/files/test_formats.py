import gzip
import zipfile

import pyreadstat
from helpers import assert_same, refused
from sample_tables import CLEAN, TABLE

import predcheck as pc
from predcheck import errors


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


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "sdtab001").touch()
    with refused("does not exist. Did you mean 'sdtab001'"):
        pc.read_table(tmp_path / "sdtab01")


def test_unpacked_size_is_limited(read, tmp_path, monkeypatch):
    monkeypatch.setitem(errors.LIMITS, "unpacked bytes", 50)
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    with refused("unpacked bytes"):
        pc.read_table(tmp_path / "t.zip")
    with refused("unpacked bytes"):
        read(gzip.compress(CLEAN.encode()), "t.gz")


def test_file_options_that_the_format_has_no_use_for(tmp_path, read):
    TABLE.to_parquet(tmp_path / "t.parquet")
    with refused("decimal has no use for t.parquet"):
        pc.read_table(tmp_path / "t.parquet", decimal=",")
    with refused("sheet has no use"):
        read(CLEAN, sheet="first")
