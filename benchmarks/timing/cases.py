"""The table. A case is a workload, a job, and the job's arguments."""

from dataclasses import replace

from benchmarks.rules import CASES as TIGHT_RULES
from benchmarks.timing import jobs
from benchmarks.timing.jobs import NEXTRUN, call, loop, pages, process, suggest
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

CASES = {
    "startup-help-small": (Workload(0), process, *NEXTRUN, "--help"),
    "startup-suggest-small": (Workload(40), process, *NEXTRUN, "suggest", FILE),
    "suggest-small": (Workload(40), suggest, 1),
    **{
        f"rules-{name}": (Workload(40, keys["parameters"], rules=tuple(keys["rules"])), suggest, 8)
        for name, keys in TIGHT_RULES.items()
    },
    "plate-first": (Workload(0, PLATE, objectives=2), suggest, 96),
    "plate-fourth": (Workload(288, PLATE, objectives=2), suggest, 96),
    "batch-first": (Workload(0), suggest, MAX_BATCH),
    "batch-one-objective": (Workload(), suggest, MAX_BATCH),
    "batch-two-objectives": (Workload(objectives=2), suggest, MAX_BATCH),
    "batch-safe": (Workload(limit=SAFE), suggest, MAX_BATCH),
    "parameters-500": (Workload(parameters=cube(MAX_PARAMETERS)), suggest, 5),
    "parameters-pca": (Workload(parameters=cube(MAX_PARAMETERS), method={"search": "pca"}), suggest, 5),
    "objectives-10": (Workload(objectives=10), suggest, 5),
    "objectives-20": (Workload(objectives=MAX_OBJECTIVES), suggest, 5),
    "candidates-first": (replace(LIBRARY, runs=0), suggest, 5),
    "candidates-later": (LIBRARY, suggest, 5),
    "candidates-shared": (replace(LIBRARY, parameters=cube(6) | SHARED), suggest, 5),
    "candidates-safe": (replace(LIBRARY, limit=SAFE), suggest, 5),
    "descriptors-2000": (replace(MIXED, descriptors=2000), suggest, 5),
    "related-first-small": (Workload(0, related=(40,) * 3), suggest, 4),
    "related-later-small": (Workload(12, related=(40,) * 3), suggest, 4),
    "related-screen-small": (SCREEN, suggest, 4),
    "related-first-10k": (Workload(0, related=(1000,) * 10), suggest, 4),
    "related-later-10k": (Workload(12, related=(1000,) * 10), suggest, 4),
    "molecules-5k": (Workload(24, cube(2), molecules=5000), suggest, 4),
    "long-3k": (Workload(3_000, cube(10)), suggest, 5),
    "long-10k": (Workload(10_000, cube(10)), suggest, 5),
    "long-100k": (Workload(FULL, cube(10)), suggest, 5),
    "long-safe": (Workload(FULL, limit=SAFE), suggest, 5),
    "record-small": (replace(SHEET, runs=40), call, "record", "runs.csv"),
    "record-csv": (SHEET, call, "record", "runs.csv"),
    "record-commas": (SHEET, jobs.record_decimal_commas),
    "record-xlsx": (SHEET, jobs.record_xlsx),
    "record-grown": (replace(SHEET, recorded=True), jobs.record_grown),
    "record-export": (replace(SHEET, recorded=True), jobs.record_export),
    "draft-100k": (SHEET, process, *NEXTRUN, "init", "new.toml", "--from", "runs.csv", "--minimize", "y0"),
    "window-small": (Workload(60, cube(8), objectives=0, specifications=4), jobs.window),
    "status-small": (replace(MIXED, runs=200), call, "status"),
    "status-10k": (replace(MIXED, runs=10_000), call, "status"),
    "report-small": (replace(MIXED, runs=200), call, "report", "report.html"),
    "report-10k": (replace(MIXED, runs=10_000), call, "report", "report.html"),
    "web-small": (MIXED, pages),
    "web-10k": (replace(MIXED, runs=10_000), pages),
    "web-100k": (replace(MIXED, runs=FULL), pages),
    "web-planning": (replace(MIXED, runs=200), jobs.pages_while_planning, MAX_BATCH),
    "loop-small": (Workload(0), loop, 12, 2, 0.1),
    "loop-pool": (Workload(0), loop, 400, 16, 1.0),
    "loop-dask": (Workload(0), loop, 400, 16, 1.0, True),
}
