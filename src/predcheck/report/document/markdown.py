"""Blocks as Quarto Markdown in which no text can become markup.

Escaping is not enough: Quarto expands escaped shortcodes and Typst rewrites dashes. So any word
that is not plainly safe becomes a placeholder, which a Lua filter replaces after all parsing.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from predcheck.report.blocks import Block, Bullets, ReportTable
from predcheck.report.document.table_layout import TEXT_WIDTH, alignment_rules, width_percentages

_PLACEHOLDER_START = "PcText"
PLACEHOLDER = re.compile(rf"{_PLACEHOLDER_START}\d+X")
"""templates/text.lua looks for the same pattern."""

# Letters and digits, with the punctuation that ordinary prose puts inside and around a word.
_PLAIN_WORD = re.compile(r"\(?[^\W_]+(?:[.,’-][^\W_]+)*%?\)?[.,;]?")
# At the start of a paragraph, "1." or "(a)" would open a list.
_LIST_MARKER = re.compile(r"\(?\w+[.)]")
# Characters that XML or UTF-8 cannot hold.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def first_sentence(caption: str) -> str:
    """A caption up to the full stop before its second sentence."""
    return caption.split(". ")[0]


def _is_plain(word: str, *, is_first: bool) -> bool:
    if is_first and _LIST_MARKER.match(word):
        return False
    return bool(_PLAIN_WORD.fullmatch(word)) and _PLACEHOLDER_START not in word


def _table_line(entries: Iterable[str]) -> str:
    return f"| {' | '.join(entries)} |"


def pipe_table(table: ReportTable, as_text: Callable[[str], str]) -> str:
    """A table without its caption. `as_text` turns an entry into Markdown that prints as it is."""
    n_columns = len(table.header)
    lines = [_table_line(as_text(name) for name in table.header), _table_line(alignment_rules(table))]
    for row in table.rows:
        if len(row) == n_columns:
            lines.append(_table_line(as_text(entry) for entry in row))
        else:  # A pipe table cannot merge columns, so a heading is a bold entry followed by empty ones.
            empty_entries = [""] * (n_columns - 1)
            lines.append(_table_line([f"**{as_text(row[0])}**", *empty_entries]))
    return "\n".join(lines)


class Markdown:
    """Writes the Markdown of one report, and keeps the text of its placeholders."""

    def __init__(self) -> None:
        self._number_of: dict[tuple[str, str], int] = {}

    @property
    def strings(self) -> list[dict[str, str]]:
        """For the Lua filter: the kind and text of each placeholder, in the order of their numbers."""
        return [{kind: text} for kind, text in self._number_of]

    def _placeholder(self, kind: Literal["text", "markdown"], text: str) -> str:
        text = _UNWRITABLE.sub("", text)
        number = self._number_of.setdefault((kind, text), len(self._number_of) + 1)
        return f"{_PLACEHOLDER_START}{number}X"

    def whole(self, text: str) -> str:
        """One placeholder for all of a text, for YAML and attributes."""
        return self._placeholder("text", " ".join(text.split()))

    def literal(self, text: str) -> str:
        """Text that prints as it is. Plain words stay, so that the Markdown can still be read."""
        words: list[str] = []
        for word in text.split():
            if _is_plain(word, is_first=not words):
                words.append(word)
            else:
                words.append(self._placeholder("text", word))
        return " ".join(words)

    def authored(self, markdown: str | None) -> str:
        """The author's Markdown, which the filter parses without shortcodes, raw markup or images."""
        if not markdown or not markdown.strip():
            return ""
        return self._placeholder("markdown", markdown)

    def figure(self, name: str, caption: str, width: float) -> str:
        """A numbered figure, `width` inches wide. Quarto adds the file's suffix for each format."""
        alt_text = self.whole(first_sentence(caption))
        attributes = f'#fig-{name} fig-alt="{alt_text}" width={min(width, TEXT_WIDTH):g}in'
        return f"![{self.literal(caption)}](figures/{name}){{{attributes}}}"

    def table(self, table: ReportTable, id_prefix: str = "") -> str:
        """A numbered pipe table, after its leading sentence."""

        table_id = f"tbl-{id_prefix}{table.name}"
        widths = ",".join(str(percentage) for percentage in width_percentages(table))
        caption = f': {self.literal(table.caption)} {{#{table_id} tbl-colwidths="[{widths}]"}}'
        paragraphs = [pipe_table(table, self.literal), caption]
        if table.lead:
            paragraphs.insert(0, self._with_reference(table.lead, table_id))
        return "\n\n".join(paragraphs)

    def _with_reference(self, sentence: str, target_id: str) -> str:
        """The sentence with a cross-reference in place of {}. `literal` drops the spaces beside it."""
        before, _, after = sentence.partition("{}")
        reference = f"[@{target_id}]"
        if before.endswith(" "):
            reference = f" {reference}"
        if after.startswith(" "):
            reference = f"{reference} "
        return self.literal(before) + reference + self.literal(after)

    def blocks(self, blocks: Iterable[Block], id_prefix: str = "") -> str:
        """The blocks one after another, without those that are empty."""
        paragraphs = [self._block(block, id_prefix) for block in blocks]
        return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)

    def _block(self, block: Block, id_prefix: str) -> str:
        if isinstance(block, str):
            return self.literal(block)
        if isinstance(block, Bullets):
            return self._bullets(block.items)
        if not block.rows:
            return ""
        return self.table(block, id_prefix)

    def _bullets(self, items: Sequence[str]) -> str:
        if len(items) == 1:
            return self.literal(items[0])
        return "\n\n".join(f"- {self.literal(item)}" for item in items)
