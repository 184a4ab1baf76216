"""What the settings of a finished figure do."""

import numpy as np
import pandas as pd
import pytest
from figures import UNITS, built, finished, pk, texts, vpc, with_visit_names
from plotnine import coord_flip, element_text, labs, scale_x_continuous, scale_x_log10, theme

import predcheck as pc
from predcheck import simulate
from predcheck.cli.main import main
from predcheck.grammar.figures.axes import round_times, time_unit_in
from predcheck.grammar.figures.plot import figure_of, settings_in_report, unused_in_report
from predcheck.grammar.figures.settings import FigureSettings


def tick_labels(ax, axis="x"):
    return [text.get_text() for text in getattr(ax, f"get_{axis}ticklabels")()]


def stated_in_report(result, figure, own=(), **settings):
    return set(settings_in_report(result, figure, FigureSettings(**settings), own).stated_names)


def test_a_report_keeps_the_outcomes_settings_off_other_axes(trial, cohort):
    outcome = {"log_y": True, "y_limits": [0.1, 1], **UNITS}
    npde = pc.npde(*trial)
    assert stated_in_report(npde, "qq", **outcome) == set()
    assert stated_in_report(npde, "bands", **outcome) == {"x_label", "y_label"}
    assert stated_in_report(pc.npc(*trial), None, **outcome) == set()
    error = pc.horizon_error(*cohort)
    assert stated_in_report(error, "error", **outcome) == {"x_label", "y_limits"}
    assert stated_in_report(error, "curves", **outcome) == {"x_label", "y_label", "log_y"}


def test_a_checks_own_setting_reaches_a_figure_if_no_other_takes_it(trial):
    assert stated_in_report(pc.npc(*trial), None, own=["y_label"], **UNITS) == {"y_label"}
    npde = pc.npde(*trial)
    assert stated_in_report(npde, "qq", own=["y_label"], **UNITS) == set()
    assert stated_in_report(npde, "qq", own=["y_limits"], y_limits=[-3, 3]) == {"y_limits"}


def test_a_report_gives_each_figure_the_names_that_it_has(cohort):
    error = pc.horizon_error(*cohort)
    settings = FigureSettings(hide=["directions", "counts"], colors={"predicted": "red"}, envelope=True)
    assert settings_in_report(error, "error", settings) == FigureSettings(hide=["directions"])
    assert settings_in_report(error, "curves", settings) == FigureSettings(colors={"predicted": "red"})
    envelope, counts = unused_in_report(error, settings).values()
    assert envelope.startswith("envelope has no use")
    assert "no part 'counts'" in counts


def test_individuals_stay_out_whatever_is_shown():
    assert "points" not in figure_of(vpc(), None).parts.drawn(FigureSettings(points=False, show="points"))


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("vpc", {"visits": True}, "unless the bins come from a column of text"),
        ("vpc_observation_only", {"envelope": True}, "without both observations and replicates"),
        ("event_covariate", {"cumulative_incidence": True}, "for the mean of a covariate"),
        ("event", {"style": "psn"}, "style has no use in the time-to-event VPC"),
        ("vpc", {"hide": "count"}, "Did you mean 'counts'"),
        ("vpc", {"hide": "edges", "show": "edges"}, "also in hide"),
        ("vpc", {"colors": {"observed": "reddish"}}, "'reddish', for observed, is not a colour"),
        ("vpc", {"colors": "red"}, "NAME=TEXT"),
        ("vpc", {"log_y": True, "y_breaks": [0, 1]}, "y_breaks must be above 0"),
        ("vpc", {"grid": "SEX"}, "has no panels by 'SEX'"),
        ("event", {"grid": "ARM", "columns": 2}, "beside grid"),
    ],
)
def test_refusals(name, settings, message):
    with pytest.raises(pc.InputError, match=message):
        finished(name, **settings)


@pytest.mark.parametrize(
    ("title", "unit"),
    [
        ("Time (h)", "hours"),
        ("Time after dose [hr]", "hours"),
        ("Hours since dose", "hours"),
        ("Time, h", "hours"),
        ("Horizon (months)", "months"),
        ("Clearance (L/h)", None),
        ("Dose (mg per hour)", None),
        ("Length", None),
    ],
)
def test_the_unit_is_read_from_the_title(title, unit):
    assert time_unit_in(title) == unit


@pytest.mark.parametrize(("last", "step"), [(8, 2), (13, 4), (25, 6), (50, 12), (100, 24), (200, 48)])
def test_hours_break_at_customary_steps(last, step):
    ticks = round_times((-0.05 * last, last), unit="hours", most=6)
    assert ticks == list(range(0, last + 1, step))


def test_a_users_scale_replaces_the_figures_without_a_warning():
    (ax,) = built(finished("vpc", width=3.35))[1].axes
    assert tick_labels(ax) == ["0", "6", "12", "18", "24", "30"]
    (ax,) = built(finished("vpc") + scale_x_continuous(breaks=[1, 20]))[1].axes
    assert tick_labels(ax) == ["1", "20"]


def test_strata_follow_labels_a_categorical_or_their_numbers(trial):
    doses = trial.observed["DOSE"].astype(str) + " mg"

    def order(column, **settings):
        check = pc.vpc(trial.observed.assign(G=column), trial.simulated, by="G", bins=1)
        points = built(pc.plot(check, **settings))[0]["points"]
        return list(points.drop_duplicates("PANEL").sort_values("PANEL")["_by_G"])

    assert order(doses) == ["50 mg", "150 mg", "400 mg"]
    mixed = ["150 mg", "400 mg", "50 mg"]
    assert order(pd.Categorical(doses, mixed[::-1])) == mixed[::-1]
    assert order(doses, value_labels={"g": dict(zip(mixed, "abc", strict=True))}) == mixed
    assert order(doses, value_labels={"G": {"400 mg": "High"}}) == ["50 mg", "150 mg", "400 mg"]


def test_a_grid_has_the_stated_rows(trial):
    check = pc.vpc(*trial, by=["DOSE", "SEX"], bins=1)
    for rows, shape in (("SEX", (2, 3)), ("DOSE", (3, 2))):
        figure = built(pc.plot(check, grid=rows))[1]
        assert figure.axes[0].get_subplotspec().get_geometry()[:2] == shape


def test_cumulative_incidence_is_one_minus_survival():
    survival, _ = built(finished("event"))
    incidence, figure = built(finished("event", cumulative_incidence=True))
    assert "Cumulative incidence" in texts(figure)
    for part in ("observed", "simulated", "censored"):
        np.testing.assert_allclose(incidence[part]["y"], 1 - survival[part]["y"])
    np.testing.assert_allclose(incidence["ribbon"]["ymin"], 1 - survival["ribbon"]["ymax"])
    np.testing.assert_allclose(incidence["ribbon"]["ymax"], 1 - survival["ribbon"]["ymin"])
    assert incidence["at_risk"]["n_at_risk"].equals(survival["at_risk"]["n_at_risk"])


def test_visits_are_named_and_evenly_spaced():
    observed, simulated = simulate.score_study(40, 20)
    check = pc.categorical_vpc(with_visit_names(observed, "TIME"), simulated, bins="VISIT")
    parts, figure = built(pc.plot(check, visits=True, columns=1))
    names = [f"Week {time:g}" for time in sorted(set(observed["TIME"]))]
    assert tick_labels(figure.axes[-1]) == names
    assert list(figure.axes[-1].get_xticks()) == sorted(set(parts["knots"]["x"])) == list(range(len(names)))


def test_the_psn_style_gives_way_to_other_settings():
    parts, _ = built(finished("vpc", style="psn"))
    assert set(parts) == {"points", "box", "observed", "limit", "fraction_panel"}
    assert set(parts["observed"]["color"]) == {"#E00000"}
    assert set(parts["box"]["fill"]) == {"#E00000", "#0000E0"}
    parts, _ = built(
        finished("vpc", style="psn", bands="ribbon", show="counts", colors={"median_band": "green"})
    )
    assert "counts" in parts
    assert set(parts["ribbon"]["fill"]) == {"green", "#0000E0"}


def test_models_take_colours_and_names():
    plot = finished("horizon_models", colors={"Updated": "green"}, legend={"Published": "Old"})
    parts, figure = built(plot)
    for part, aesthetic in (("points", "color"), ("band", "fill")):
        assert set(parts[part][aesthetic]) == {"#0072B2", "green"}
    assert {"Old", "Updated"} <= texts(figure)
    assert "Published" not in texts(figure)


def test_the_goodness_of_fit_page_has_square_titled_panels():
    # Setting all text would bring back strips that a theme had only left blank.
    figure = built(finished("fit") + theme(text=element_text(family="DejaVu Sans")))[1]
    figure.draw_without_rendering()
    titles = [(ax.get_xlabel(), ax.get_ylabel()) for ax in figure.axes]
    assert titles == [
        ("Population prediction (mg/L)", "Observed concentration (mg/L)"),
        ("Individual prediction (mg/L)", "Observed concentration (mg/L)"),
        ("Time (h)", "WRES"),
        ("Population prediction (mg/L)", "WRES"),
    ]
    for ax in figure.axes[:2]:
        assert ax.get_xlim() == pytest.approx(ax.get_ylim())
        assert ax.bbox.width == pytest.approx(ax.bbox.height, rel=0.01)


def test_the_outcomes_settings_follow_it_round_the_goodness_of_fit_page():
    parts, figure = built(finished("fit", log_y=True, y_breaks=[0.1, 1, 10], x_breaks=[5, 15]))
    by_pred, _, residual_by_time, residual_by_pred = figure.axes
    for ax, axis in ((by_pred, "x"), (by_pred, "y"), (residual_by_pred, "x")):
        assert tick_labels(ax, axis) == ["0.1", "1", "10"]
    assert list(by_pred.get_yticks()) == [-1, 0, 1]
    assert tick_labels(residual_by_time) == ["5", "15"]

    observed = pk().observed
    points = parts["points"]
    assert points.loc[points["PANEL"] == 1, "y"].max() == pytest.approx(np.log10(observed["DV"].max()))
    assert points.loc[points["PANEL"] == 3, "y"].min() == pytest.approx(observed["WRES"].min())


def test_npde_panels_have_their_own_x_until_the_user_gives_one():
    by_time, by_prediction = built(finished("npde", x_limits=[0, 12]))[1].axes
    assert (by_time.get_xlabel(), by_prediction.get_xlabel()) == (
        "Time (h)",
        "Mean simulated concentration (mg/L)",
    )
    assert by_time.get_xlim() == pytest.approx((-0.6, 12.6))
    assert by_prediction.get_xlim()[1] < 12

    figure = built(finished("npde") + scale_x_log10(breaks=[1, 5]) + labs(x="Mine"))[1]
    for ax in figure.axes:
        assert (ax.get_xlabel(), list(ax.get_xticks())) == ("", pytest.approx([0, np.log10(5)]))


def test_the_command_line_spells_every_new_setting(trial_files, tmp_path):
    flags = """--by SEX,DOSE --grid SEX,DOSE --free-x --x-breaks 0,12,24 --y-breaks 1,5 --hide edges,counts
        --style psn --show outside --colors observed=black --legend observed=Data --font-size 7 --bins 2"""
    path = tmp_path / "vpc.png"
    assert main(["vpc", *map(str, trial_files), *flags.split(), "--figure", str(path)]) == 0
    assert path.exists()


def test_panel_titles_follow_a_flip():
    residual_by_time = built(finished("fit") + coord_flip())[1].axes[2]
    assert (residual_by_time.get_xlabel(), residual_by_time.get_ylabel()) == ("WRES", "Time (h)")
    with pytest.raises(pc.InputError, match="free_scales=True"):
        built(finished("npde") + coord_flip())
    by_time, _ = built(finished("npde", free_scales=True) + coord_flip())[1].axes
    assert by_time.get_ylabel() == "Time (h)"


def test_a_qq_plot_without_points_still_shows_the_data(trial):
    parts = figure_of(pc.npde(*trial), "qq").parts
    assert parts.drawn(FigureSettings(hide=["points"])) == ["band", "identity", "observed"]
    assert parts.drawn(FigureSettings(hide=["points", "observed"])) == ["band", "identity"]
