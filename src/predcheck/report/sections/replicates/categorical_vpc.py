"""The categorical VPC's section."""

from predcheck.checks.replicates.categorical_vpc import CategoricalResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import ReportFigure, Section
from predcheck.report.sections.replicates import shared as banded
from predcheck.words import capital, label


def section(result: CategoricalResult, settings: FigureSettings) -> Section:
    options = result.options
    share = (
        f"share of records {'at or below' if options.cumulative else 'at'} each level of"
        f" {settings.y_label or settings.name_of(options.y)}"
    )
    caption = (
        f"Predictive check of the {share}. {banded.band_caption(result)} {banded.sizes(result)}"
        f" {capital(banded.bin_rule(options))}."
    )
    method = (
        f"{banded.bin_method(options)} The {share} was taken in each bin, over the levels of both the data"
        " and the simulation."
    )
    keys = {**banded.at_bin(options.x), "Level": lambda row: label(row["category"])}
    return Section(
        "Categorical predictive check",
        *banded.verdict(result, "shares"),
        [method, banded.band_method(result)],
        [ReportFigure("shares", caption)],
        [banded.outside_table(result, settings, "shares", keys)],
        [banded.bin_table(result, settings)],
    )
