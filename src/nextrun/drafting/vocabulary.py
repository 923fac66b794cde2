"""Words in headers that hint at what a column is."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TO_MAXIMIZE = _words("yield yld ausbeute rendement pce efficiency strength conductivity titer titre score")
TO_MINIMIZE = _words("cost price impurity impurities waste gwp defects error loss roughness")
MEASURED = (
    TO_MAXIMIZE
    | TO_MINIMIZE
    | _words("conversion selectivity purity ton tof sty ee result response objective output absorbance")
    | _words("std sd stdev mean predicted margin measurements feasible ic pic")
)
NOTES = _words("note notes comment comments remark remarks observation observations description")
DATES = _words("date datum timestamp")
# Alone or with each other these name a run or who made it, as in "Sample ID"; "sample flow" is a setting.
LABELS = _words(
    "run runs sample batch lot well plate vial entry exp expt experiment trial test replicate rep row "
    "operator chemist user author initials notebook eln barcode file filename campaign optimization "
    "optimisation project study series round iteration unnamed status mix"
)
COUNTERS = _words("id no nr num number # index idx name order code condition label")
