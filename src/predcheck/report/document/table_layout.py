"""The alignment and the widths of a printed table's columns."""

import re
from itertools import accumulate, pairwise

from predcheck.report.blocks import ReportTable

TEXT_WIDTH = 6.5
"""Between the page's margins, in inches."""

# These are in characters.
_TABLE_WIDTH = 96
_WIDEST_ENTRY = 80
_WIDEST_WORD = 22
_PADDING = 3

# A number or a range, with any marks and brackets; or a dash; or nothing.
_NUMERIC_ENTRY = re.compile(r"[\[(]?[−+<]?\d[^a-su-zA-Z]*(?:to [^a-zA-Z]*)?|–|")


def _columns(table: ReportTable) -> list[list[str]]:
    """The entries of each column, without the headings that run across the table."""
    n_columns = len(table.header)
    full_rows = [row for row in table.rows if len(row) == n_columns]
    return [[row[position] for row in full_rows] for position in range(n_columns)]


def alignment_rules(table: ReportTable) -> list[str]:
    """Markdown's rule under each header. Numbers align right, except in the column that names the rows."""
    rules = [":--"]
    for entries in _columns(table)[1:]:
        is_numeric = any(entries) and all(_NUMERIC_ENTRY.fullmatch(entry) for entry in entries)
        rules.append("--:" if is_numeric else ":--")
    return rules


def _widths(table: ReportTable) -> list[float]:
    """Each column's width in characters.

    A column first gets room for its longest word, since Word would break that. The rest of the page is
    shared in proportion to what each column still lacks to fit its longest entry on one line.
    """
    least_widths = []
    shortfalls = []
    for header, entries in zip(table.header, _columns(table), strict=True):
        words = " ".join([header, *entries]).split()
        longest_word = max((len(word) for word in words), default=1)
        longest_entry = max((len(entry) for entry in entries), default=1)
        least_width = min(longest_word, _WIDEST_WORD) + _PADDING
        full_width = min(longest_entry, _WIDEST_ENTRY) + _PADDING
        least_widths.append(least_width)
        shortfalls.append(max(full_width - least_width, 0))
    spare_width = max(_TABLE_WIDTH - sum(least_widths), 0)
    share_granted = min(spare_width / max(sum(shortfalls), 1), 1)
    return [
        least + share_granted * shortfall for least, shortfall in zip(least_widths, shortfalls, strict=True)
    ]


def width_percentages(table: ReportTable) -> list[int]:
    """Whole percentages that sum to 100. Quarto rounds fractions up, which pushes a table into the margin."""
    widths = _widths(table)
    edges = [round(100 * edge / sum(widths)) for edge in accumulate(widths, initial=0.0)]
    return [right - left for left, right in pairwise(edges)]
