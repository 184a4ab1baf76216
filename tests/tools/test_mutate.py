import numpy as np
import pytest
from mutation import harmless, mutants, results


def test_every_mutant_has_a_key_of_its_own():
    keys = [mutant.key for path in mutants.source_files() for mutant in mutants.mutants_of(path)]
    assert len(set(keys)) == len(keys)


def test_a_key_shows_the_change_within_its_line(tmp_path, monkeypatch):
    source = "LIMIT = 3\ndef area(r):\n    return (\n        abs(r)  # a - b\n        - 1e-9\n    ) < LIMIT\n"
    (tmp_path / "example.py").write_text(source, "utf-8")
    monkeypatch.setattr(mutants, "SOURCE", tmp_path)
    assert [mutant.key for mutant in mutants.mutants_of("example.py")] == [
        "example.py LIMIT: LIMIT = {3 → 6}",
        "example.py area: {- → +} 1e-9",
        "example.py area: {abs → nothing}(r)",
    ]


def test_a_harmless_mutant_needs_a_reason(tmp_path):
    harmless.listed_keys()
    (tmp_path / "area.txt").write_text("# Comment\nEquivalent.\n    first\n    second\n", "utf-8")
    assert harmless.listed_keys(tmp_path) == ["first", "second"]
    (tmp_path / "other.txt").write_text("Equivalent.\n    third\n\n    fourth\n", "utf-8")
    with pytest.raises(ValueError, match="no reason for fourth"):
        harmless.listed_keys(tmp_path)


@pytest.mark.parametrize(
    ("se", "moved"),
    [([0.1 + 1e-15, np.nan], None), ([0.1001, np.nan], "se"), ([0.1, 0.0], "se"), ([0.1], "se")],
)
def test_a_number_has_moved_if_it_differs_by_more_than_rounding(se, moved):
    assert results.first_moved([{"se": np.array([0.1, np.nan])}], [{"se": np.array(se)}]) == moved
