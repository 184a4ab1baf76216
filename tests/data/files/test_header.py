import pytest
from helpers import assert_same, refused
from sample_tables import TABLE


def test_row_numbers_from_r_and_pandas(read):
    numbered = TABLE.to_csv(lineterminator="\n")
    for content in (numbered, numbered[1:]):
        assert_same(read(content)[list(TABLE)], TABLE)


@pytest.mark.parametrize("title", ["", "Study 1,,,\n"])
@pytest.mark.parametrize("first", ["1,x,0.5,2.5", "1,x,0.5,BLQ", "A1,x,0.5,2.5"])
def test_a_column_without_a_name_does_not_cost_the_header(read, title, first):
    table = read(f"{title}ID,,TIME,DV\n{first}\n{first[0]},y,1,3.5\n{first[0]},z,2,BLQ\n")
    assert (list(table), list(table["TIME"])) == (["ID", "", "TIME", "DV"], [0.5, 1, 2])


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
