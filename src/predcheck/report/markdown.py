"""Blocks as Quarto Markdown in which no text can become markup.

Escaping is not enough: Quarto expands escaped shortcodes and Typst rewrites dashes. So any word
that is not plainly safe becomes a placeholder, which a Lua filter replaces after all parsing.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from predcheck.report.blocks import Block, Bullets, ReportTable

PLACEHOLDER = "PcText"
_PLAIN_WORD = re.compile(r"\(?[^\W_]+(?:[.,’-][^\W_]+)*%?\)?[.,;]?")
_LIST_MARKER = re.compile(r"\(?\w+[.)]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_NUMERIC_CELL = re.compile(r"[\[(]?[−+<]?\d[^a-su-zA-Z]*(?:to [^a-zA-Z]*)?|–|")
_PAGE_WIDTH, _WIDEST_CELL, _WIDEST_WORD = 96, 80, 22


def _widths(header: Sequence[str], columns: Sequence[Sequence[str]]) -> list[float]:
    """In characters. Each column first gets room for its longest word, since Word would break that."""
    least, wanted = [], []
    for name, cells in zip(header, columns, strict=True):
        least.append(min(max(map(len, " ".join([name, *cells]).split()), default=1), _WIDEST_WORD) + 3)
        wanted.append(max(min(max(map(len, cells), default=1), _WIDEST_CELL) + 3 - least[-1], 0))
    share = min(max(_PAGE_WIDTH - sum(least), 0) / max(sum(wanted), 1), 1)
    return [base + share * extra for base, extra in zip(least, wanted, strict=True)]


def _whole_percentages(widths: Sequence[float]) -> list[int]:
    """Quarto rounds fractions up, which would push a table into the margin."""
    ends = [round(100 * end / sum(widths)) for end in accumulate(widths, initial=0.0)]
    return [end - start for start, end in pairwise(ends)]


class Markdown:
    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], int] = {}

    @property
    def strings(self) -> list[dict[str, str]]:
        return [{kind: text} for kind, text in self._numbers]

    def _placeholder(self, kind: str, text: str) -> str:
        number = self._numbers.setdefault((kind, _CONTROL.sub("", text)), len(self._numbers) + 1)
        return f"{PLACEHOLDER}{number}X"

    def whole(self, text: str) -> str:
        """For YAML and attributes."""
        return self._placeholder("text", " ".join(text.split()))

    def literal(self, text: str) -> str:
        words = text.split()
        return " ".join(
            (
                word
                if _PLAIN_WORD.fullmatch(word)
                and PLACEHOLDER not in word
                and (i or not _LIST_MARKER.match(word))
                else self._placeholder("text", word)
            )
            for i, word in enumerate(words)
        )

    def authored(self, markdown: str | None) -> str:
        """The author's Markdown, which the filter parses without shortcodes, raw markup or images."""
        return self._placeholder("markdown", markdown) if markdown and markdown.strip() else ""

    def sentence(self, template: str, reference: str) -> str:
        before, _, after = template.partition("{}")
        glue = " " * after.startswith(" ")
        return f"{self.literal(before)}{' ' * before.endswith(' ')}[@{reference}]{glue}{self.literal(after)}"

    def figure(self, name: str, caption: str, width: float) -> str:
        alt = self.whole(caption.split(". ")[0])
        return (
            f'![{self.literal(caption)}](figures/{name}){{#fig-{name} fig-alt="{alt}"'
            f" width={min(width, 6.5):g}in}}"
        )

    def table(self, table: ReportTable, prefix: str = "") -> str:
        n = len(table.header)
        columns = list(zip(*(row for row in table.rows if len(row) == n), strict=True)) or [()] * n
        rules = [
            "--:" if i and any(cells) and all(map(_NUMERIC_CELL.fullmatch, cells)) else ":--"
            for i, cells in enumerate(columns)
        ]
        widths = _widths(table.header, columns)

        def line(row: Iterable[str]) -> str:
            return f"| {' | '.join(row)} |"

        lines = [line(map(self.literal, table.header)), line(rules)]
        for row in table.rows:
            lines.append(
                line(map(self.literal, row))
                if len(row) == n
                else line([f"**{self.literal(row[0])}**", *[""] * (n - 1)])
            )
        shares = ",".join(map(str, _whole_percentages(widths)))
        label = f"tbl-{prefix}{table.name}"
        caption = f': {self.literal(table.caption)} {{#{label} tbl-colwidths="[{shares}]"}}'
        return "\n\n".join(
            [*([self.sentence(table.lead, label)] if table.lead else []), "\n".join(lines), caption]
        )

    def blocks(self, blocks: Iterable[Block], prefix: str = "") -> str:
        parts = []
        for block in blocks:
            if isinstance(block, Bullets):
                parts += ["- " * (len(block.items) > 1) + self.literal(item) for item in block.items]
            elif isinstance(block, ReportTable):
                parts += [self.table(block, prefix)] if block.rows else []
            else:
                parts.append(self.literal(block))
        return "\n\n".join(filter(None, parts))
