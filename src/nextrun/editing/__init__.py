"""Stored runs under today's campaign file, however it has been edited since.

Values stay as they were entered. A ledger holds each column's lineage through the edits, and values are
translated as they are read, so a wrong factor or name is put right by mending the file.
"""

from nextrun.editing.amounts import NAME_IN_RULE, ask_about_numbers, unconverted
from nextrun.editing.lineage import Lineage
from nextrun.editing.meanings import NUMBER, SIDE
from nextrun.editing.run_table import RunTable

__all__ = ["NAME_IN_RULE", "NUMBER", "SIDE", "Lineage", "RunTable", "ask_about_numbers", "unconverted"]
