"""Files with the same columns as one table, such as the parts of a simulation."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from predcheck.data.files.reader import Reader
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.names import column_key
from predcheck.words import label


def have_same_columns(readers: Sequence[Reader]) -> bool:
    """Whether the files have the same column names, in any order and letter case."""
    keys = [sorted(map(column_key, reader.names)) for reader in readers]
    return all(other == keys[0] for other in keys)


class Consecutive(Reader):
    """Reads the files in turn, under the column names of the first."""

    def __init__(self, readers: Sequence[Reader]) -> None:
        super().__init__()
        self._readers = readers
        self._description = f"{readers[0].description}, in {len(readers)} files"
        self.names = readers[0].names
        self.notation = readers[0].notation
        self.expected_rows = sum(reader.expected_rows for reader in readers)
        self.is_nonmem = all(reader.is_nonmem for reader in readers)
        self.is_text = any(reader.is_text for reader in readers)

    @property
    def description(self) -> str:
        return self._description

    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        for reader in self._readers:
            positions = self._positions_in(reader, wanted)
            if reader.notation.usual_mark == self.notation.usual_mark:
                yield from reader.pieces(positions, self._positions_in(reader, as_text))
            else:  # Its spellings would be misread in the first file's notation, so it types them itself.
                yield reader.whole(positions)
        self._count_left_out()

    def whole(self, wanted: Sequence[int]) -> list[pd.Series]:
        columns_by_file = [reader.whole(self._positions_in(reader, wanted)) for reader in self._readers]
        self._count_left_out()
        return [_end_to_end(parts) for parts in zip(*columns_by_file, strict=True)]

    def _positions_in(self, reader: Reader, positions: Collection[int]) -> list[int]:
        """Where a file has the columns that are at these positions in the first."""
        if reader.names == self.names:
            return list(positions)
        keys = [column_key(name) for name in reader.names]
        return [keys.index(column_key(self.names[position])) for position in positions]

    def _count_left_out(self) -> None:
        total: Counter[str] = Counter()
        for reader in self._readers:
            total += Counter(reader.left_out)
        self.left_out = dict(total)


def _end_to_end(parts: Sequence[pd.Series]) -> pd.Series:
    """One column from its part in each file. Labels in any file make it labels throughout."""
    if len({is_numeric(part) for part in parts}) > 1:
        parts = [part.map(label, na_action="ignore").astype(object) for part in parts]
    return pd.concat(parts, ignore_index=True)
