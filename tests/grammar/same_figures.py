"""Every figure shows the same under the next plotnine as under the one that drew the baseline images.

`make test-next-plotnine` first runs this file as a script under the pinned plotnine, which stores what
each figure shows. It then runs the tests under the next one.
"""

import os
import pickle
import sys
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import plotnine
import pytest
from figures import FIGURES, drawn_layers
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from predcheck.grammar.layers.margins.risk_rows import SERIES_COLUMN

# Of a panel's pixels. The emptiest panel of any figure has about five times as many in marks.
LEAST_SHARE_OF_MARKS = 0.002


def comparable(marks):
    """A series of numbers at risk equals only itself, so its times and numbers stand for it."""
    if SERIES_COLUMN in marks:
        marks = marks.assign(**{SERIES_COLUMN: [series.content for series in marks[SERIES_COLUMN]]})
    return marks.reset_index(drop=True)


def contents(layers, figure):
    visible_texts = {text.get_text() for text in figure.findobj(Text) if text.get_visible()}
    return {
        "layers": [comparable(layer.data) for layer in layers],
        "ranges": [(*panel.get_xlim(), *panel.get_ylim()) for panel in figure.axes],
        "texts": visible_texts - {""},
    }


def pixels(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())


def shares_of_marks(figure):
    """The share of each panel's pixels that change when its points, lines and bands are hidden."""
    with_marks = pixels(figure)
    figure.set_layout_engine("none")
    for panel in figure.axes:
        for artist in (*panel.collections, *panel.lines):
            artist.set_visible(False)
    # An image's first row is its top, but a figure's y runs upwards.
    is_mark = (with_marks != pixels(figure)).any(axis=2)[::-1]
    shares = []
    for panel in figure.axes:
        left, bottom, right, top = panel.bbox.extents.astype(int)
        shares.append(is_mark[bottom:top, left:right].mean())
    return shares


@cache
def reference():
    return pickle.loads(Path(os.environ["REFERENCE_FIGURES"]).read_bytes())


def test_the_versions_differ():
    assert plotnine.__version__.startswith("0.16")
    assert reference()["version"].startswith("0.15")


@pytest.mark.parametrize("name", FIGURES)
def test_figure_shows_the_same(name):
    layers, figure = drawn_layers(FIGURES[name]())
    shown = contents(layers, figure)
    expected = reference()["figures"][name]
    for data, expected_data in zip(shown["layers"], expected["layers"], strict=True):
        pd.testing.assert_frame_equal(data, expected_data, check_like=True, check_exact=True)
    np.testing.assert_allclose(shown["ranges"], expected["ranges"])
    assert shown["texts"] == expected["texts"]
    assert min(shares_of_marks(figure)) > LEAST_SHARE_OF_MARKS


if __name__ == "__main__":
    matplotlib.use("Agg")
    figures = {name: contents(*drawn_layers(make())) for name, make in FIGURES.items()}
    Path(sys.argv[1]).write_bytes(pickle.dumps({"version": plotnine.__version__, "figures": figures}))
