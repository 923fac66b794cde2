"""The sheets of a workbook as grids.

calamine reads the values. It does not give number formats, formulas or hidden rows, so a module for each
file format looks those up.
"""

from nextrun.sheets.workbooks.values import workbook_grids

__all__ = ["workbook_grids"]
