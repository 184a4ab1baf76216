"""The kind of a flag follows from the type of its field."""

import argparse

import pytest

from predcheck.cli.flags import add_flags, values_in
from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.registry import CHECKS


def parsed(model, *arguments):
    parser = argparse.ArgumentParser()
    add_flags(parser, model, scope="test")
    return values_in(parser.parse_args(arguments), "test")


@pytest.mark.parametrize("check", CHECKS)
def test_names_are_split_at_commas_and_conditions_are_not(check):
    arguments = ["--by", "A, B", "--by", "C", "--filter", "ID not in 1, 2", "--filter", "AGE > 3"]
    assert parsed(CHECKS[check].options, *arguments) == {
        "by": ["A", "B", "C"],
        "filter": ["ID not in 1, 2", "AGE > 3"],
    }


def test_text_to_show_keeps_its_commas():
    arguments = ["--labels", "WT=Weight, kg", "--value-labels", "SEX:1=Male,2=Female", "--no-points"]
    assert parsed(FigureSettings, *arguments) == {
        "labels": ["WT=Weight, kg"],
        "value_labels": ["SEX:1=Male,2=Female"],
        "points": False,
    }


def test_codes_and_their_names_are_split_at_commas():
    assert parsed(HistoryLayout, "--states", "1=Relapse,2=Death") == {"states": ["1=Relapse", "2=Death"]}


def test_an_option_that_takes_a_function_has_no_flag(capsys):
    with pytest.raises(SystemExit):
        parsed(CHECKS["horizon_error"].options, "--refit", "fit")
    assert "unrecognized arguments: --refit" in capsys.readouterr().err
