"""The table. A case is a workload and a `Verb`, or a workload, a job and the job's arguments."""

from dataclasses import replace
from operator import methodcaller

from benchmarks.rules import CASES as TIGHT_RULES
from benchmarks.timing import jobs
from benchmarks.timing.jobs import NEXTRUN, Verb, loop, pages, process, recording, suggest, suggesting
from benchmarks.timing.workloads import FILE, Workload, category, cube
from nextrun.capacity import MAX_BATCH, MAX_CANDIDATES, MAX_OBJECTIVES, MAX_PARAMETERS, MAX_RUNS

SAFE = {"max": 2, "safety": True}
FULL = MAX_RUNS - 5  # leaves room for a batch
SHARED = {"x0": {"range": [0, 1], "per_batch": True}}
PLATE = {
    "temperature": {"range": [20, 120], "step": 5, "per_batch": True},
    "concentration": {"range": [0.05, 0.5]},
    "ligand": category(12),
    "base": category(6),
    "solvent": category(8),
}
MIXED = Workload(40, cube(5) | {"solvent": category(4)}, objectives=2, limit={"max": 1})
SHEET = Workload(FULL, cube(10), recorded=False)
LIBRARY = Workload(candidates=MAX_CANDIDATES)
SCREEN = Workload(
    12, {"ligand": category(11), "base": category(7), "solvent": category(4)}, related=(40,) * 3
)
MESSY = Workload(60, messy=True)
SCALES = cube(4) | {"scale": {"values": ["bench", "pilot"], "final": "pilot", "run_cost": [1, 10]}}
FORMULA = {"expect": "a + (x0 - b) ** 2", "constants": {"a": [0, 2], "b": [0, 1]}}
SPECIFIED = Workload(60, cube(8), objectives=0, specifications=4)
SPECTRA = Workload(60, points=2000)
SCATTERED = {name: keys | {"tolerance": 0.02} for name, keys in cube(6).items()}

STATUS = Verb(methodcaller("status"), ["status"], "/api/status")
REPORT = Verb(methodcaller("report", "report.html"), ["report"], "/api/download/report.html")
WINDOW = Verb(methodcaller("window"), ["window"], "/api/window")
CONFIRM = Verb(methodcaller("confirm"), ["confirm"], "/api/confirm", {})
EFFECTS = Verb(methodcaller("effects"), ["effects"], "/api/effects")
LEARNING = Workload(200, cube(30), aim="learn")
BEST = Verb(methodcaller("best", model=True), ["best", "--model"], "/api/best?model=true")

# Each is timed in Python, in a terminal and over HTTP.
FEATURES = {
    "suggest-small": (Workload(40), suggesting(1)),
    "suggest-10k": (Workload(10_000, cube(10)), suggesting(5)),
    "record-small": (replace(SHEET, runs=40, workbook=True), recording("runs.xlsx")),
    "record-10k": (replace(SHEET, runs=10_000), recording("runs.csv")),
    "messy-small": (MESSY, suggesting(4)),
    "messy-2k": (replace(MESSY, runs=2_000), suggesting(4)),
    "related-small": (Workload(12, related=(40,) * 3), suggesting(4)),
    "related-10k": (Workload(12, related=(1000,) * 10), suggesting(4)),
    "molecules-small": (Workload(24, cube(2), molecules=20), suggesting(4)),
    "molecules-5k": (Workload(24, cube(2), molecules=5000), suggesting(4)),
    "descriptors-2000": (replace(MIXED, descriptors=2000), suggesting(5)),
    "formula-small": (Workload(12, expect=FORMULA), suggesting(4)),
    "cheap-runs-small": (Workload(40, SCALES), suggesting(4)),
    "cheap-runs-2k": (Workload(2_000, SCALES), suggesting(4)),
    "curve-small": (replace(SPECTRA, points=8), suggesting(4)),
    "curve-2000": (SPECTRA, suggesting(4)),
    "curve-2000-record": (replace(SPECTRA, recorded=False), recording("runs.csv")),
    "curve-2000-status": (SPECTRA, STATUS),
    "curve-2000-report": (SPECTRA, REPORT),
    "safe-small": (Workload(40, limit=SAFE), suggesting(4)),
    "window-small": (SPECIFIED, WINDOW),
    "window-12": (replace(SPECIFIED, parameters=cube(12), objectives=1, specifications=2), WINDOW),
    "window-2k": (replace(SPECIFIED, runs=2_000), WINDOW),
    "window-aim-small": (replace(SPECIFIED, aim="window"), suggesting(4)),
    "learn-design": (replace(LEARNING, runs=0), suggesting(200)),
    "learn-next": (LEARNING, suggesting(8)),
    "effects-learn": (LEARNING, EFFECTS),
    "effects-best": (replace(LEARNING, aim="best"), EFFECTS),
    "set-point-small": (Workload(40, SCATTERED, limit={"max": 1}), BEST),
    "confirm-small": (replace(MIXED, objectives=1), CONFIRM),
    "confirm-2k": (replace(MIXED, runs=2_000, objectives=1), CONFIRM),
    "status-small": (MESSY, STATUS),
    "status-10k": (replace(MIXED, runs=10_000), STATUS),
    "report-small": (replace(MIXED, runs=200), REPORT),
    "report-10k": (replace(MIXED, runs=10_000), REPORT),
}

CASES = {
    "startup-help-small": (Workload(0), process, *NEXTRUN, "--help"),
    "startup-suggest-small": (Workload(40), process, *NEXTRUN, "suggest", FILE),
    **FEATURES,
    **{
        f"rules-{name}": (Workload(40, keys["parameters"], rules=tuple(keys["rules"])), suggest, 8)
        for name, keys in TIGHT_RULES.items()
    },
    "plate-first": (Workload(0, PLATE, objectives=2), suggest, 96),
    "plate-fourth": (Workload(288, PLATE, objectives=2), suggest, 96),
    "batch-96-two-objectives": (Workload(objectives=2), suggest, 96),
    "batch-two-objectives": (Workload(objectives=2), suggest, MAX_BATCH),
    "batch-one-objective": (Workload(), suggest, MAX_BATCH),
    "parameters-500": (Workload(parameters=cube(MAX_PARAMETERS)), suggest, 5),
    "objectives-20": (Workload(1000, objectives=MAX_OBJECTIVES), suggest, 5),
    "candidates-later": (LIBRARY, suggest, 5),
    "related-screen-small": (SCREEN, suggest, 4),
    "long-100k": (replace(SHEET, recorded=True), suggest, 5),
    "record-100k": (SHEET, jobs.record, "runs.csv"),
    "web-small": (MIXED, pages),
    "web-10k": (replace(MIXED, runs=10_000), pages),
    "loop-small": (Workload(0), loop, 12, 2, 0.1),
}

# These run only when they are asked for.
SLOW_CASES = {
    "batch-first": (Workload(0), suggest, MAX_BATCH),
    "batch-safe": (Workload(limit=SAFE), suggest, MAX_BATCH),
    "parameters-pca": (Workload(parameters=cube(MAX_PARAMETERS), method={"search": "pca"}), suggest, 5),
    "objectives-10": (Workload(objectives=10), suggest, 5),
    "candidates-first": (replace(LIBRARY, runs=0), suggest, 5),
    "candidates-shared": (replace(LIBRARY, parameters=cube(6) | SHARED), suggest, 5),
    "candidates-safe": (replace(LIBRARY, limit=SAFE), suggest, 5),
    "related-first-small": (Workload(0, related=(40,) * 3), suggest, 4),
    "related-first-10k": (Workload(0, related=(1000,) * 10), suggest, 4),
    "long-safe": (Workload(FULL, limit=SAFE), suggest, 5),
    "record-commas": (SHEET, jobs.record_decimal_commas),
    "record-100k-long": (replace(SHEET, runs=MAX_RUNS // 4, objectives=4), jobs.record_long),
    "record-100k-xlsx": (replace(SHEET, workbook=True), jobs.record, "runs.xlsx"),
    "record-100k-formatted": (SHEET, jobs.record_formatted),
    "record-grown": (replace(SHEET, recorded=True), jobs.record_grown),
    "record-export": (replace(SHEET, recorded=True), jobs.record_export),
    "draft-100k": (SHEET, process, *NEXTRUN, "init", "new.toml", "--from", "runs.csv", "--minimize", "y0"),
    "web-100k": (replace(MIXED, runs=FULL), pages),
    "web-planning": (replace(MIXED, runs=200), jobs.pages_while_planning, MAX_BATCH),
    "loop-pool": (Workload(0), loop, 400, 16, 1.0),
    "loop-dask": (Workload(0), loop, 400, 16, 1.0, True),
}
