"""How column names are compared, and the names whose meaning more than one reader knows."""

ID_NAMES = ("id", "subject", "usubjid")
"""The usual names of the subject column in a history or a table of predictions."""

NLMIXR2_ROW_KEY = "nlmixrRowNums"
ROW_KEYS = (
    "NUM",
    "ROW",
    "REC",
    "RECORD",
    "ROWID",
    "ROWNUM",
    "RECID",
    "RECSEQ",
    "REF",
    "LINE",
    NLMIXR2_ROW_KEY,
)
"""The usual names of a column that numbers the rows of a data set."""


def column_key(name: str) -> str:
    """Names match in any letter case. A data set's #ID or @ID only hides the header from NONMEM."""
    return (name.strip().lstrip("#@ ") or name).casefold()


def is_cdisc_flag(name: str) -> bool:
    """Whether a column is CDISC's CNSR, which is 0 at an event and positive at censoring."""
    return name.upper() == "CNSR"
