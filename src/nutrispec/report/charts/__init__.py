"""Charts as SVG that fits any width, with text of a fixed size and a tip on each point."""

from nutrispec.report.charts.axis import Axis
from nutrispec.report.charts.chart import Chart
from nutrispec.report.charts.colours import BLUE, GOLD, GREY, ORANGE, SERIES
from nutrispec.report.charts.marks import Band, Bars, Diagonal, Line, Mark, Points, Rule

__all__ = [
    "BLUE",
    "GOLD",
    "GREY",
    "ORANGE",
    "SERIES",
    "Axis",
    "Band",
    "Bars",
    "Chart",
    "Diagonal",
    "Line",
    "Mark",
    "Points",
    "Rule",
]
