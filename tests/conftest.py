import matplotlib
import pytest
from hypothesis import HealthCheck, Phase, settings

from predcheck import simulate
from predcheck.cli.main import main
from predcheck.report import quarto

matplotlib.use("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
# tools/mutate.py needs to know only that a test fails, and not its smallest example.
settings.register_profile("mutants", settings.get_profile("seeded"), phases=[Phase.generate], max_examples=10)
settings.load_profile("seeded")


@pytest.fixture
def trial():
    return simulate.pk_study(30, 40, seed=5)


@pytest.fixture
def cohort():
    return simulate.illness_death(150, seed=5, horizons=4)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs predcheck in an empty folder; returns its status and what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.fixture
def trial_files(tmp_path, trial):
    paths = tmp_path / "observed.csv", tmp_path / "simulated.csv"
    for table, path in zip(trial, paths, strict=True):
        table.to_csv(path, index=False)
    return paths


@pytest.fixture
def without_quarto(monkeypatch):
    """A report whose page holds only its results, for tests that are not about rendering."""

    def render(program, folder, formats, meanwhile):
        meanwhile()
        for name in formats:
            (folder / f"report.{name}").write_text(
                f"{(folder / 'results.json').read_bytes()}", encoding="utf-8"
            )

    monkeypatch.setattr(quarto, "render", render)
