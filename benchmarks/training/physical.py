"""Reactors, fermenters and parts to design, in closed form and with constants drawn at random."""

import numpy as np
from numpy.random import Generator

from benchmarks.training.process import Process, box, category, log_uniform, modelled, sigmoid

GAS_CONSTANT = 8.314e-3  # kJ / (mol K)


def batch_reaction(rng: Generator, ligands: int = 0) -> Process:
    """A → B → C with a side reaction, on a catalyst that saturates and dies when hot."""
    cold, span, hours = rng.uniform(0, 80), rng.uniform(40, 100), log_uniform(rng, 1, 24)
    ranges = {
        "temperature": (cold, cold + span),
        "time": (hours / rng.uniform(4, 20), hours),
        "catalyst": (rng.uniform(0.1, 1), rng.uniform(2.5, 10)),
        "equivalents": (1, rng.uniform(1.5, 4)),
        "concentration": (rng.uniform(0.05, 0.2), rng.uniform(0.5, 2)),
    }
    pivot, dies = cold + span * rng.uniform(0.2, 0.9), cold + span * rng.uniform(0.6, 1.6)
    energies = rng.uniform([35, 50, 30], [85, 115, 100])
    rates = (
        log_uniform(rng, 2, 20)
        / hours
        * np.array([1, log_uniform(rng, 0.04, 0.5), log_uniform(rng, 0.03, 0.4)])
    )
    half, orders, prices = (
        log_uniform(rng, 0.5, 6),
        rng.uniform([0.7, 0.2, 0.3, 0], [2, 1.2, 2, 0.6]),
        log_uniform(rng, 0.3, 3, 3),
    )
    effects = rng.normal(0, [0.9, 0.7, 0.7, 0.2 * span], (max(ligands, 1), 4)) * (ligands > 0)

    def model(temperature, time, catalyst, equivalents, concentration, ligand=0):
        *factors, steadier = effects[np.asarray(ligand, dtype=int)].T
        make, spoil, side = (
            rate * np.exp(factor) * _arrhenius(energy, temperature, pivot)
            for rate, factor, energy in zip(rates, factors, energies, strict=True)
        )
        alive = sigmoid((dies + steadier - temperature) / (0.08 * span))
        make = make * alive * 2 * catalyst / (half + catalyst) * equivalents * concentration**0.5
        spoil = spoil * equivalents ** orders[0] * (catalyst / half) ** orders[1]
        side = side * (2 * concentration) ** orders[2] / equivalents ** orders[3]
        left = np.exp(-(make + side) * time)
        product = make * (left - np.exp(-spoil * time)) / (spoil - make - side)
        cost = (
            prices[0] * catalyst
            + 3 * prices[1] * equivalents
            + prices[2] * time / hours * (temperature + 20) / 20
        )
        return 100 * product, 100 * (1 - left - product), cost, product * concentration / (time + hours / 10)

    parameters = box(ranges) + ((category("ligand", ligands),) if ligands else ())
    return modelled(
        rng, parameters, {"yield": "max", "impurity": "min", "cost": "min", "output": "max"}, model
    )


def ligand_choice(rng: Generator) -> Process:
    return batch_reaction(rng, ligands=rng.integers(3, 9))


def flow_reaction(rng: Generator) -> Process:
    """A + B → P, then P + B → Q, both of second order, in a tube."""
    cold, span, minutes = rng.uniform(10, 70), rng.uniform(50, 110), log_uniform(rng, 2, 30)
    ranges = {
        "temperature": (cold, cold + span),
        "residence": (minutes / rng.uniform(3, 12), minutes),
        "ratio": (rng.uniform(0.8, 1.1), rng.uniform(2, 5)),
        "feed": (rng.uniform(0.05, 0.2), rng.uniform(0.4, 1.5)),
    }
    pivot, energy, extra = cold + span * rng.uniform(0.1, 0.9), rng.uniform(35, 80), rng.uniform(5, 45)
    rate, overreaction = log_uniform(rng, 2, 15) / minutes, log_uniform(rng, 0.03, 0.4)

    def model(temperature, residence, ratio, feed):
        progress = rate * _arrhenius(energy, temperature, pivot) * feed * residence
        excess = ratio - 1 + 1e-9
        used = np.log1p(ratio * np.expm1(np.minimum(progress * excess, 50)) / excess)
        relative = overreaction * _arrhenius(extra, temperature, pivot)
        product = (np.exp(-relative * used) - np.exp(-used)) / (1 - relative)
        waste = (400 / feed + 150 + 80 * ratio) / (200 * product + 2) - 1
        return 12_000 * product * feed / residence, waste, 100 * (1 - np.exp(-used) - product), 100 * product

    return modelled(
        rng, box(ranges), {"output": "max", "waste": "min", "impurity": "min", "yield": "max"}, model
    )


def equilibrium_reactor(rng: Generator) -> Process:
    """An exothermic, reversible reaction: too slow when cold and too little when hot, hence a ridge."""
    cold, span = rng.uniform(150, 350), rng.uniform(80, 200)
    ranges = {
        "temperature": (cold, cold + span),
        "flow": (rng.uniform(0.2, 1), rng.uniform(3, 10)),
        "pressure": (rng.uniform(5, 20), rng.uniform(40, 100)),
        "ratio": (rng.uniform(0.5, 1), rng.uniform(3, 6)),
        "coolant": (rng.uniform(5, 20), rng.uniform(40, 80)),
    }
    pivot, energy, heat = cold + span * rng.uniform(0.1, 0.9), rng.uniform(60, 130), rng.uniform(50, 120)
    rate, constant, adsorption, rise = log_uniform(rng, np.array([2, 0.5, 0.3, 10]), np.array([15, 5, 3, 60]))

    def model(temperature, flow, pressure, ratio, coolant):
        limit = constant * _arrhenius(-heat, temperature, pivot) * pressure / 40 * ratio**0.5
        coverage = 4 * adsorption * ratio / (1 + adsorption * ratio) ** 2
        speed = rate * _arrhenius(energy, temperature, pivot) * coverage * (pressure / 40) ** 0.5
        conversion = limit / (1 + limit) * -np.expm1(-speed * (1 + 1 / limit) / flow)
        made = conversion * flow / (1 + 0.3 * ratio)
        power = flow * (1 + ratio) * np.log(pressure) + 0.01 * coolant**2 + 0.1 * temperature
        return made, power, temperature + rise * made * (30 / coolant) ** 0.8, 100 * conversion

    return modelled(
        rng, box(ranges), {"output": "max", "power": "min", "hot_spot": "min", "conversion": "max"}, model
    )


def fermentation(rng: Generator) -> Process:
    """Growth as a product of factors (heat, pH, inhibition, oxygen), so much of the space gives nothing."""
    ranges = {
        "temperature": (rng.uniform(18, 26), rng.uniform(36, 45)),
        "ph": (rng.uniform(4, 5.5), rng.uniform(7.2, 9)),
        "sugar": (rng.uniform(2, 10), rng.uniform(50, 150)),
        "stirring": (rng.uniform(100, 200), rng.uniform(600, 1200)),
        "inducer": (0, rng.uniform(0.5, 2)),
        "nitrogen": (rng.uniform(0.5, 2), rng.uniform(8, 20)),
        "hours": (rng.uniform(8, 24), rng.uniform(48, 120)),
    }
    best = {name: low + (high - low) * rng.uniform(0.08, 1.05) for name, (low, high) in ranges.items()}
    acid, lethal, growth = rng.uniform(0.5, 1.3), rng.uniform(2, 8), rng.uniform(5, 12)
    detection, toxic = rng.choice([0, 0.03]), rng.uniform(0.1, 0.6)

    def model(temperature, ph, sugar, stirring, inducer, nitrogen, hours):
        warmth, off = (temperature - best["temperature"]) / lethal, ph - best["ph"]
        heat = np.exp(0.5 * (1 + warmth - np.exp(warmth)))
        acidity = 1 / (1 + 10 ** (off - acid) + 10 ** (-off - acid))
        oxygen = 2 / (best["stirring"] / stirring + stirring / best["stirring"])
        food = 3 / (1 + best["sugar"] / sugar + sugar / best["sugar"])
        dose = inducer / best["inducer"]
        vigour = heat * acidity * food * oxygen**0.5 / (1 + toxic * dose**2)
        cells = (
            sigmoid(growth * vigour * hours / best["hours"] - 3)
            * np.minimum(sugar / best["sugar"], nitrogen / best["nitrogen"]) ** 0.4
        )
        titre = cells * vigour * (0.15 + dose) / (0.5 + dose) * np.exp(-0.3 * hours / best["hours"])
        acetate = 0.1 + cells * sugar / 20 / (1 + (stirring / 400) ** 2)
        cost = 0.05 * sugar + 0.3 * nitrogen + 4 * inducer + hours * (0.05 + (stirring / 2000) ** 3)
        return 30 * np.maximum(titre - detection, 0), cost, acetate

    return modelled(rng, box(ranges), {"titre": "max", "cost": "min", "acetate": "min"}, model)


def power_laws(rng: Generator) -> Process:
    """A part whose cost grows with its dimensions while stress, sag and capacity ask for more."""
    size = rng.integers(3, 8)
    low = log_uniform(rng, 0.05, 20, size)
    parameters = box({f"x{j}": (low[j], low[j] * log_uniform(rng, 2, 30)) for j in range(size)})
    middle = np.array([p.bounds for p in parameters]).mean(axis=1)

    def terms(count: int, powers: list[float]) -> tuple[np.ndarray, np.ndarray]:
        used = rng.random((count, size)).argsort(axis=1) < rng.integers(2, 4, (count, 1))
        return used * rng.choice(powers, (count, size)), log_uniform(rng, 0.3, 3, count) * log_uniform(
            rng, 1, 1000
        )

    laws = [
        terms(size, [1, 1, 1, 2]),
        terms(rng.integers(1, 3), [-2, -1, -1, -0.5, 1]),
        terms(rng.integers(1, 3), [0.5, 1, 1, 2]),
        terms(1, [-3, -1, -1, 1]),
        terms(2, [-1, -1, 0.5, 1]),
    ]

    def respond(points: np.ndarray) -> np.ndarray:
        logs = np.log(points / middle)
        return np.column_stack([np.exp(logs @ powers.T) @ weights for powers, weights in laws])

    goals = {"cost": "min", "stress": "min", "capacity": "max", "sag": "min", "slenderness": "min"}
    return Process(parameters, goals, respond)


def _arrhenius(energy: float, celsius: np.ndarray, pivot: float) -> np.ndarray:
    """A rate as a multiple of that at the pivot temperature."""
    return np.exp(energy / GAS_CONSTANT * (1 / (pivot + 273.15) - 1 / (celsius + 273.15)))
