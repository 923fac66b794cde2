"""Figures, built once for notebooks, the report and the web app, and the report itself."""

from nextrun.report.figure_catalogue import KINDS, Entry, Option
from nextrun.report.figures import Figures
from nextrun.report.page import STATIC, plotly_script, render_report, write_report
from nextrun.report.run_tables import goal_text, window_ranges

__all__ = [
    "KINDS",
    "STATIC",
    "Entry",
    "Figures",
    "Option",
    "goal_text",
    "plotly_script",
    "render_report",
    "window_ranges",
    "write_report",
]
