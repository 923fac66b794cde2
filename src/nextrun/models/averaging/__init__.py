"""The model of `aim = "learn"`: an average over which terms are real (Box and Meyer 1993, Chipman 1996).

An outcome is a sum of a few polynomial terms, and of a Matérn process for whatever shape they miss.
"""
