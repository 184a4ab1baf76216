"""A drawn plot, read back: the marks of each part, and the keys of its legends."""

from collections import defaultdict
from functools import cache

import pandas as pd
from figures import drawn_layers, texts
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.offsetbox import DrawingArea, HPacker, TextArea
from matplotlib.patches import Rectangle
from plotnine import aes, ggplot, theme

import predcheck as pc
from predcheck import simulate

EDGES = [0, 1.5, 5, 10, 30]
OBSERVED, SIMULATED = simulate.pk_study(30, 40, seed=5)


class Drawn:
    def __init__(self, plot):
        layers, self.figure = drawn_layers(plot + theme(dpi=50))
        pieces = defaultdict(list)
        for layer in layers:
            pieces[getattr(layer.stat, "part_name", "other")].append(layer.data)
        self.parts = {name: pd.concat(tables) for name, tables in pieces.items()}
        self.texts = texts(self.figure)

    def __getitem__(self, part):
        return self.parts[part]

    def values(self, part, aesthetic):
        values = self[part][aesthetic].unique()
        return {to_hex(value) for value in values} if aesthetic in ("color", "fill") else set(values)

    def by(self, part, column, aesthetic):
        """The one value of an aesthetic that each level of a column has."""
        values = {}
        for level, rows in self[part].groupby(column, observed=True):
            (value,) = rows[aesthetic].unique()
            values[level] = to_hex(value) if aesthetic in ("color", "fill") else value
        return values

    @property
    def keys(self):
        """The symbols in each key of every legend, by its label."""
        keys = {}
        for box in (box for legends in self.figure.artists for box in legends.findobj(HPacker)):
            children = box.get_children()
            is_key = len(children) == 2 and isinstance(children[0], DrawingArea) and children[0].width
            if is_key and isinstance(children[1], TextArea):
                area, text = children
                symbols = [each for each in area.get_children() if each is not area.patch]
                keys[text.get_text().replace("\n", " ")] = symbols
        return keys

    def key_colours(self, label):
        colours = set()
        for symbol in self.keys[label]:
            if isinstance(symbol, Rectangle):
                colours.add(to_hex(symbol.get_facecolor()))
            elif isinstance(symbol, Line2D):
                is_point = len(symbol.get_xdata()) == 1
                colours.add(to_hex(symbol.get_markeredgecolor() if is_point else symbol.get_color()))
        return colours


def records(**mapping):
    return ggplot(OBSERVED, aes("TIME", "DV", **mapping))


def vpc_layers(*mapping, **keywords):
    return pc.geom_vpc(SIMULATED, *mapping, **{"bins": EDGES, **keywords})


def vpc_stat(*mapping, **keywords):
    return pc.stat_vpc(SIMULATED, *mapping, **{"bins": EDGES, **keywords})


@cache
def _cohort():
    history, old = simulate.illness_death(200, seed=5, horizons=4)
    new = simulate.illness_death(200, seed=5, horizons=4, miscalibrated=False).predictions
    return history, pd.concat([old.assign(model="Old"), new.assign(model="New")])


def models(geom=pc.geom_horizon_error, mapping=None, **keywords):
    """A plot of two models' predictions of death."""
    history, predictions = _cohort()
    inputs = aes("horizon", "probability", subject="id", state="state", model="model")
    return ggplot(predictions, inputs) + geom(history, mapping, **{"states": ["Dead"], **keywords})
