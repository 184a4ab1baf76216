import pandas as pd
import pyreadstat
import pytest
from helpers import refused
from sample_tables import CLEAN

import predcheck as pc
from predcheck.data.files import delimited

LABELS = ["≤50 kg", "\u00b5g/L", "Łódź", "Москва", "Müller"]


def labelled(label):
    return f"ID,DV,SITE\n1,2.5,{label}\n2,3.5,x\n"


def test_full_width_digits_and_a_wrong_encoding(read):
    assert list(read("ID,DV\n1,\uff12\uff0e\uff15\n2,4\n")["DV"]) == [2.5, 4]
    with refused("encoding"):
        read(CLEAN, encoding="no-such")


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
