"""Curves: the runs that matching one takes, early readings, and the time for long ones."""
