"""Templates to HTML. Everything that they print is escaped."""

import math
from collections.abc import Mapping
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from nextrun.errors import on_page
from nextrun.report import goal_text
from nextrun.web.curve_fields import curve_text
from nextrun.web.paging import as_seen, chance_label, editable, headings, units_of, worded
from nextrun.wording import amount, counted, number, runs_named, setting_text

_TEMPLATES = Environment(
    loader=PackageLoader("nextrun.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=on_page,
)
_TEMPLATES.globals["zip"] = zip
_TEMPLATES.filters |= {
    "counted": counted,
    "setting": setting_text,
    "number": number,
    "amount": amount,
    "runs_named": runs_named,
    "goal": goal_text,
    "thousands": "{:,}".format,
    "worded": worded,
    "as_seen": as_seen,
    "editable": editable,
    "curve_text": curve_text,
    "units": units_of,
    "headings": headings,
    "chance_label": chance_label,
    "log10": math.log10,
}


def render(
    request: Request, name: str, status: int = 200, headers: Mapping[str, str] | None = None, /, **values: Any
) -> HTMLResponse:
    frame = {
        "file": request.app.state.served.path,
        "here": request.scope["path"].rpartition("/")[2],
        "in_folder": request.scope.get("root_path", "").endswith(".toml"),
        "of_campaign": not request.app.state.served.path.is_dir(),
    }
    return HTMLResponse(
        _TEMPLATES.get_template(name).render(frame | values, request=request), status, headers
    )
