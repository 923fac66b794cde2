"""Words in headers that hint at what a column is."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


YIELDS = _words("yield yld ausbeute rendement")
TO_MAXIMIZE = YIELDS | _words("pce efficiency strength conductivity titer titre score")
TO_MINIMIZE = _words("cost price impurity impurities waste gwp defects error loss roughness degradation")
SPREADS = _words("std sd stdev predicted margin")
RESULTS = _words("result results response responses output outputs outcome outcomes objective measured")
MEASURED = (TO_MAXIMIZE | TO_MINIMIZE | SPREADS | RESULTS) | _words(
    "conversion selectivity purity ton tof sty ee absorbance mean measurements feasible ic pic peak area "
    "retention melting"
)
INPUTS = _words("input inputs factor factors setting settings parameter parameters conditions")
SET = INPUTS | _words(
    "temp temperature t time duration pressure equiv equivalents eq conc concentration loading dose ratio ph "
    "flow speed rpm stirring power solvent catalyst ligand base additive"
)
NOTES = _words("note notes comment comments remark remarks observation observations description warning")
DATES = _words("date datum timestamp")
# Alone or with each other these name a run or who made it, as in "Sample ID"; "sample flow" is a setting.
LABELS = _words(
    "run runs sample batch lot well plate vial entry exp expt experiment trial test replicate rep row rxn "
    "operator chemist user author initials notebook eln barcode file filename campaign optimization "
    "optimisation project study series round iteration unnamed status mix"
)
COUNTERS = _words("id no nr num number # index idx name order code condition label reaction")
IDENTIFIERS = _words("cas smi smiles inchi inchikey id code")
