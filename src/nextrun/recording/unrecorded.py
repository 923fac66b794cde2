"""Whether a file may be written over."""

from pathlib import Path

from nextrun.editing import View
from nextrun.errors import NextrunError
from nextrun.recording.reconcile import reconcile
from nextrun.sheets import read_results


def holds_unrecorded(view: View, path: Path) -> bool:
    """True also for a file that cannot be read as this campaign's: there is no telling what it holds."""
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        return reconcile(view, read_results(path, view.spec, known_levels=view.levels))[1].changed
    except NextrunError:
        return True
