from predcheck.checks.shared.stacking import part_numbers, stacked


def test_parts_are_stacked_and_a_single_value_fills_its_part():
    parts = [{"name": "a", "value": [0.5, 1.5]}, {"name": "b", "value": 2.5}]
    columns = stacked(parts)
    assert (list(columns["name"]), list(columns["value"])) == (["a", "a", "b"], [0.5, 1.5, 2.5])
    assert list(part_numbers(parts)) == [0, 0, 1]
