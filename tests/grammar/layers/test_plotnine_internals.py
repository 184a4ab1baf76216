"""Only one package may use what plotnine does not export."""

import ast
from pathlib import Path

import plotnine
import pytest

import predcheck.grammar

# They have no underscore, but are the inner state of plots, layers, facets and scales, or steps of a build.
INNER_NAMES = {
    "aes_params", "axs", "built", "compute_statistic", "coordinates", "draw_layer", "draw_legend",
    "environment", "facet", "finish_statistics", "free", "from_geom", "get_scales", "layers", "layout",
    "map_statistic", "panel_params", "scales", "update_labels", "vars",
}  # fmt: skip
PLOTNINE_OBJECTS = (
    plotnine.aes(),
    plotnine.facet_wrap(),
    plotnine.geom_point(),
    plotnine.ggplot(),
    (plotnine.ggplot() + plotnine.geom_point()).layers[0],
    plotnine.stat_identity(),
)
UNDERSCORE_NAMES = {
    name for each in PLOTNINE_OBJECTS for name in dir(each) if name.startswith("_") and "__" not in name
}
MODULES = sorted(
    path
    for path in Path(predcheck.grammar.__file__).parent.rglob("*.py")
    if path.parent.name != "plotnine_internals"
)


def private_imports(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names if alias.name.startswith("plotnine.")]
    if not (isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "plotnine"):
        return []
    if node.module != "plotnine":
        return [node.module]
    return [alias.name for alias in node.names if alias.name not in plotnine.__all__]


def private_attributes(node):
    if isinstance(node, ast.FunctionDef) and node.name in INNER_NAMES:
        return [node.name]
    if not isinstance(node, ast.Attribute):
        return []
    owner = ast.unparse(node.value)
    is_private = (
        node.attr in INNER_NAMES | UNDERSCORE_NAMES
        or (owner == "plotnine" and node.attr not in plotnine.__all__)
        or (owner == "plot" and node.attr == "labels")
    )
    return [node.attr] if is_private else []


def private_names(source):
    nodes = list(ast.walk(ast.parse(source)))
    return [name for node in nodes for name in (*private_imports(node), *private_attributes(node))]


def test_no_other_module_uses_private_names():
    names_by_module = {path: private_names(path.read_text(encoding="utf-8")) for path in MODULES}
    assert len(names_by_module) > 20
    assert {path: names for path, names in names_by_module.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from plotnine.iapi import labels_view",
        "from plotnine import iapi",
        "import plotnine._utils",
        "plotnine.layer.layer",
        "mapping._starting",
        "self._share_layer_params()",
        "plot.scales.get_scales('x')",
        "def map_statistic(self, plot): ...",
    ],
)
def test_private_names_are_found(source):
    assert private_names(source)
