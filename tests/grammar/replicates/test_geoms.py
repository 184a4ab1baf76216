import pandas as pd
import pytest
from figures import RECORDS, built, texts
from helpers import assert_same
from plotnine import aes, facet_wrap, ggplot, labs, scale_fill_manual

import predcheck as pc
from predcheck import simulate


def test_labels_and_restyling(trial):
    check = pc.vpc(*trial, pred="PRED", by="DOSE", bins=1)
    parts, figure = built(
        pc.plot(check, y_label="Concentration (mg/L)", labels={"DOSE": "Dose"})
        + scale_fill_manual(["#111111", "#222222"])
    )
    assert {
        "Prediction-corrected concentration (mg/L)",
        "Dose = 50",
        "Observed median",
        "Simulated 5th/95th, 95% interval",
    } <= texts(figure)
    assert set(parts["ribbon"]["fill"]) == {"#111111", "#222222"}
    assert (parts["ribbon"].groupby("group")["x"].nunique() == 2).all()
    plain = ggplot(trial.observed, RECORDS) + pc.geom_vpc(trial.simulated)
    assert "Prediction-corrected DV" in texts(built(plain)[1])
    assert "Mine" in texts(built(plain + labs(y="Mine"))[1])


@pytest.mark.parametrize(
    ("geom", "name", "study"),
    [
        ("categorical_vpc", "categorical_vpc", "score"),
        ("event_vpc", "event_vpc", "event"),
        ("npde", "npde", "pk"),
        ("npde_qq", "npde", "pk"),
        ("npc", "npc", "pk"),
    ],
)
def test_simulation_geoms_equal_their_functions(geom, name, study):
    observed, simulated = getattr(simulate, f"{study}_study")(30, 30)
    observed = observed.assign(HALF=observed["ID"] % 2)
    plot = ggplot(observed, aes("TIME", "DV")) + getattr(pc, f"geom_{geom}")(simulated) + facet_wrap("HALF")
    assert_same(pc.plot_data(plot), getattr(pc, name)(observed, simulated, by="HALF").summary)
    assert len(built(plot)[1].axes) == {"categorical_vpc": 8, "npc": 4}.get(geom, 2)


def test_npde_against_one_axis_for_some_strata(trial):
    check = pc.npde(*trial, by="SEX")
    parts, figure = built(ggplot() + pc.geom_npde(check, only=pd.DataFrame({"SEX": ["Male"]})))
    assert len(figure.axes) == 1
    assert len(parts["points"]) == (trial.observed["SEX"] == "Male").sum()
