import pandas as pd
import pytest
from helpers import assert_same, refused
from sample_tables import TABLE

import predcheck as pc


def test_a_workbook_of_several_sheets_needs_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        TABLE.head(1).to_excel(workbook, sheet_name="old", index=False)
        TABLE.to_excel(workbook, sheet_name="new", index=False)
    with refused("sheets old and new"):
        pc.read_table(tmp_path / "t.xlsx")
    assert_same(pc.read_table(tmp_path / "t.xlsx", sheet="new"), TABLE)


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
