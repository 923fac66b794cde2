"""Words in headers that hint at what a column is."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


YIELDS = _words("yield yld ausbeute rendement")
TO_MAXIMIZE = YIELDS | _words("pce efficiency strength conductivity titer titre score recovery viability")
TO_MINIMIZE = _words(
    "cost price impurity impurities waste gwp defects error loss roughness degradation friability pdi"
)
SPREADS = _words("std sd stdev predicted margin")
MEANS = _words("mean average avg")
RESULTS = _words(
    "result results response responses output outputs outcome outcomes objective measured measures "
    "measurement measurements readings"
)
CALCULATED = _words("calculation calculations calculated computed derived intermediate")
MEASURED = (TO_MAXIMIZE | TO_MINIMIZE | SPREADS | RESULTS | MEANS) | _words(
    "conversion selectivity purity ton tof sty ee absorbance feasible ic pic peak area retention melting"
)
# Results too, but not beside a setting's word, as in "Conv. speed" and "Assay temperature".
PROPERTIES = _words("conv imp dr er assay diss dissolution released hardness tensile modulus zeta")
INPUTS = _words("input inputs factor factors setting settings parameter parameters conditions")
QUANTITIES = _words(
    "temp temperature t time duration pressure equiv equivalents eq conc concentration loading dose ratio ph "
    "flow speed rpm stirring power"
)
SCALES = _words("temp temperature t ph potential voltage")  # on which 0 is not "none"
AMOUNTS = _words("amount dose loading level content mass wt mol eq equiv equivalents conc concentration")
REAGENTS = _words("solvent catalyst ligand base additive")
SET = INPUTS | QUANTITIES | REAGENTS
SUBSTANCES = REAGENTS | _words(
    "precatalyst reagent substrate compound material amine acid salt metal polymer monomer resin surfactant "
    "dopant nucleophile electrophile oxidant buffer excipient smiles"
)
CLASSES = _words("class type family group kind method supplier")
SEQUENCES = _words("zone stage step layer day week month hour cycle")  # numbered, but no replicates
NOTES = _words("note notes comment comments remark remarks observation observations description warning")
DATES = _words("date datum timestamp")
# Alone or with each other these name a run or who made it, as in "Sample ID"; "sample flow" is a setting.
LABELS = _words(
    "run runs sample batch lot well plate vial entry exp expt experiment trial test replicate rep row rxn "
    "operator chemist user author initials notebook eln barcode file filename campaign optimization "
    "optimisation project study series round iteration unnamed status mix"
)
COUNTERS = _words("id no nr num number # index idx name order code condition label reaction")
# Whole headers, in the tables that programs for the design of experiments write.
DESIGN_HEADERS = _words("blocks centerpt pttype spacetype")
# What a LIMS says about a reading, and the analytes whose names do not make them settings.
ABOUT_READINGS = _words(
    "analyst technician reviewer reviewed approved by instrument method status flag qualifier spec "
    "specification limit limits lod loq dilution injection client lab matrix type verdict pass"
)
ANALYSED = _words("ph conc concentration ratio")
IDENTIFIERS = _words("cas smi smiles inchi inchikey id code")
