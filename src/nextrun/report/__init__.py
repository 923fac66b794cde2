"""Figures, built once for notebooks, the report and the web app, and the report itself."""

from nextrun.report.catalogue import Entry, Option
from nextrun.report.figures import Figures
from nextrun.report.page import STATIC, plotly_script, render_report, write_report
from nextrun.report.run_tables import window_ranges

__all__ = [
    "STATIC",
    "Entry",
    "Figures",
    "Option",
    "plotly_script",
    "render_report",
    "window_ranges",
    "write_report",
]
