"""Scores of points: how much a run there is worth, in logarithms.

Everything here is on the models' latent scales, and every objective is a cost to minimize.
"""
