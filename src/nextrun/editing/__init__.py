"""Stored runs under today's campaign file, however it has been edited since.

Values stay as they were entered. A `ColumnHistory` follows each column through the edits, and values are
translated as they are read, so a wrong factor or name is put right by mending the file.
"""

from nextrun.editing.column_history import ColumnHistory
from nextrun.editing.model_inputs import NUMBER, SIDE
from nextrun.editing.run_table import RunTable
from nextrun.editing.unconverted_numbers import NAME_IN_RULE, ask_about_numbers, unconverted

__all__ = ["NAME_IN_RULE", "NUMBER", "SIDE", "ColumnHistory", "RunTable", "ask_about_numbers", "unconverted"]
