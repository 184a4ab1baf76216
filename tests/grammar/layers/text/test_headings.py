import pytest

from predcheck.checks.shared.keys import HORIZON, STATE, stratum_key
from predcheck.grammar.layers.text.headings import level_heading


@pytest.mark.parametrize(
    ("levels", "headings"),
    [
        (["mild", "severe"], ["mild", "severe"]),
        (["mild", "mod"], ["RF = mild", "RF = mod"]),
        ([1.0, 2.5], ["RF = 1", "RF = 2.5"]),
    ],
)
def test_a_keys_levels_are_headed_alike(levels, headings):
    assert [level_heading(stratum_key("RF"), level, levels=levels) for level in levels] == headings


def test_units_and_the_users_names():
    assert level_heading(HORIZON, 2.0, unit="years") == "Horizon 2 years"
    assert level_heading(HORIZON, 1, "horizon", unit="years") == "Horizon 1 year"
    assert level_heading(HORIZON, 1, unit="ms") == "Horizon 1 ms"
    assert level_heading(HORIZON, 100, "Day") == "Day = 100"
    assert level_heading(stratum_key("DOSE"), 50, "Dose (mg)") == "Dose (mg) = 50"
    assert level_heading(STATE, "Ill", levels=["Ill", "Dead"]) == "Ill"
    assert level_heading(stratum_key("factor(DOSE)"), 50) == "DOSE = 50"
