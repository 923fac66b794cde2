"""For generated sheets, the draft accepts all its own rows, and `best` can name any of them."""

import numpy as np
import pandas as pd
import pytest

from tests.drafting.test_agreement import asked, recorded
from tests.drafting.test_drafts import upload


def mixture(rng, rows):
    total, count = rng.choice([1, 50, 100]), rng.integers(2, 6)
    weighing = rng.choice([0, 0.002]) * total * rng.normal(size=(rows, count))
    parts = np.abs(total * rng.dirichlet(np.ones(count), rows) + weighing)
    return {
        f"part {name} (g)": x.round(rng.integers(1, 3) + (total == 1))
        for name, x in zip("vwxyz", parts.T, strict=False)
    }


def worked_out(rng, rows):
    flow, length = rng.uniform(0.2, 5, rows).round(2), rng.integers(2, 60, rows)
    result = rng.choice([flow * length, length / flow, length + 3 * flow])
    return {"flow (mL/min)": flow, "length (cm)": length, "figure": result.round(rng.integers(1, 4))}


def kept_ratio(rng, rows):
    acid = 10 ** rng.uniform(-1, 1.5, rows)
    return {"acid (mmol)": acid.round(3), "amine (mmol)": (acid * rng.uniform(1, 1.4, rows)).round(3)}


def categories(rng, rows):
    picks = rng.integers(0, 4, rows)
    return {
        "ligand": np.array(["PPh3", "2,2'-bipy", "X-Phos", "none"])[picks],
        "metal": np.array(["Pd", "Ni", "Pd", "Ni"])[picks],
        "solvent": rng.choice(["THF", "thf", "DMF", "1,4-dioxane"], rows),
    }


def odd_cells(rng, rows):
    temperature = rng.choice(["rt", "40", "60", "-78", "100"], rows)
    return {"Temp (°C)": temperature, "dose": np.where(rng.random(rows) < 0.2, np.nan, rng.random(rows))}


def left_out(rng, rows):
    """A blend that leaves parts out, and may have one mistyped row."""
    used = (rng.random((rows, 4)) < 0.6) | np.eye(4, dtype=bool)[np.arange(rows) % 4]
    parts = used * rng.uniform(0.2, 1, (rows, 4))
    parts = (100 * parts / parts.sum(axis=1, keepdims=True)).round(1)
    parts[0, 0] *= rng.choice([1, 0.5])
    return {f"{name} (%)": np.where(x, x, np.nan) for name, x in zip("pqrs", parts.T, strict=True)}


def doses(rng, rows):
    additive = np.resize(["LiCl", "none", "TBAB"], rows)
    amount = np.where(additive == "none", rng.choice([0, np.nan]), rng.uniform(0.5, 3, rows).round(1))
    return {"additive": additive, "additive loading (g)": amount}


def generated(seed):
    """Settings of a few kinds, and the generator for their results."""
    rng = np.random.default_rng(seed)
    rows, columns = int(rng.choice([6, 12, 30])), {}
    kinds = [mixture, worked_out, kept_ratio, categories, odd_cells, left_out, doses]
    for make in rng.choice(kinds, rng.integers(1, 4), False):
        columns |= make(rng, rows)
    return pd.DataFrame(columns).assign(stirring=rng.permutation(rows) * 37 + 100), rng


@pytest.mark.parametrize("seed", range(30))
def test_the_draft_accepts_every_row_and_any_may_be_best(seed):
    frame, rng = generated(seed)
    winner, results = rng.integers(len(frame)), rng.uniform(40, 60, len(frame))
    results[winner] = 62
    headers = ["Yield (%)"] if seed % 3 else [f"Yield rep {i} (%)" for i in (1, 2, 3)]
    frame = frame.assign(**{header: (results + rng.uniform(-0.5, 0.5)).round(1) for header in headers})
    source = upload(frame.to_csv(index=False, **({"sep": ";", "decimal": ","} if seed % 2 else {})))
    options = {"decimal": "," if seed % 2 else "."}
    cells = {
        (name, text): 22.0 * bool(text) for name, texts in asked(source, **options).items() for text in texts
    }
    campaign = recorded(source, cells=cells, **options)

    runs, fitted = campaign.runs(), campaign.surrogates()
    assert runs["status"].tolist() == ["done"] * len(frame)
    assert fitted.space.allows(fitted.points, np.full(fitted.points.shape[1], np.nan)).all()
    # Among results that are all scatter, `best` may say that the highest was only lucky.
    best = campaign.best()
    assert best["run"].tolist() == [winner + 1] or best.attrs["notes"][0].startswith(f"Run {winner + 1} read")
    assert len(campaign.suggest(1)) == 1
