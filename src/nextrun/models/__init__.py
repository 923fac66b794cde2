"""Gaussian processes and classifiers: arrays in, predictions out.

x is a matrix of features with a row for each run, centred so that a range spans -0.5 to 0.5.
"""
