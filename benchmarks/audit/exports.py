"""A case's earlier runs as a lab's system would export them, with a row for each reading."""

from typing import Any

from benchmarks.audit.truth import Case

SHEET = {
    "id": "Sample",
    "status": "status",
    "long": {"name": "Analyte", "value": "Result", "unit": "Units", "at": "Time"},
}


def exported(case: Case) -> list[dict[str, Any]]:
    """Replicates share their outcome's name, and a curve's points that of the curve."""
    tests = {
        header: {"Analyte": keys.get("curve", name), "Time": keys.get("place"), "Units": keys.get("unit")}
        for name, keys in case.outcomes.items()
        for header in keys.get("replicates", [name])
    }
    rows = []
    for number, run in enumerate(case.history, start=1):
        sample = {"Sample": f"S-{number}"} | {
            key: cell for key, cell in run.row().items() if key not in tests
        }
        results = [tests[header] | {"Result": cell} for header, cell in run.cells.items() if header in tests]
        rows += [sample | result for result in results or [{}]]
    return rows
