"""Descriptors of molecules, from their SMILES through RDKit."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from importlib.util import find_spec
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from nextrun.arrays import Floats
from nextrun.errors import NextrunError
from nextrun.sheets import NOT_MEASURED, fold, write_bytes

RECIPE = 1  # raise it with any change to the descriptors, so that those on disk are not used
FINGERPRINT_BITS = 1024
FINGERPRINT_COMPONENTS = 8
MOLECULES_PER_COMPONENT = 8  # with more components than that, they only tell each molecule from the rest
FEWEST_KEPT = 200  # fewer molecules are described in a tenth of a second
_LISTED = 10
_NOTHING = re.compile(r"(none|nothing|nil|blank|control|neat|no|without)( .*)?|.*\bfree")


class Molecule(NamedTuple):
    smiles: str
    place: str  # where the user wrote it


def means_no_molecule(text: str) -> bool:
    """Whether it is a word for the control of a screen, such as none or ligand-free. NO is a molecule."""
    word = fold(text).replace("_", " ")
    return text != "NO" and (bool(_NOTHING.fullmatch(word)) or word in NOT_MEASURED - {""})


def has_rdkit() -> bool:
    return find_spec("rdkit") is not None


def is_smiles(text: str) -> bool:
    _require_rdkit()
    return next(_parse([text])) is not None


def describe(molecules: tuple[Molecule, ...]) -> Floats:
    """A row for each. A level such as none gets the average molecule's, and a column that sets it apart."""
    _require_rdkit()
    absent = np.array([means_no_molecule(molecule.smiles) for molecule in molecules])
    if absent.all():
        return np.zeros((len(molecules), 1))
    described = _cached(tuple(compress(molecules, ~absent)))
    if not absent.any():
        return described
    table = np.tile(described.mean(axis=0), (len(molecules), 1))
    table[~absent] = described
    return np.column_stack([table, absent])


def _cached(molecules: tuple[Molecule, ...]) -> Floats:
    """Those of a large library are kept in the user's cache folder for later commands."""
    if len(molecules) < FEWEST_KEPT:
        return _computed(molecules)
    from platformdirs import user_cache_path

    digest = sha256(repr((RECIPE, [molecule.smiles for molecule in molecules])).encode()).hexdigest()
    path = user_cache_path("nextrun") / f"molecules-{digest[:32]}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path))
    descriptors, saved = _computed(molecules), io.BytesIO()
    np.save(saved, descriptors)
    with suppress(OSError, NextrunError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, saved.getvalue())
    return descriptors


def _require_rdkit() -> None:
    if not has_rdkit():
        raise NextrunError('SMILES need RDKit. In the folder of nextrun, run: pip install ".[molecules]"')


@lru_cache(maxsize=8)
def _computed(molecules: tuple[Molecule, ...]) -> Floats:
    """A few properties of the whole molecule, and the main ways in which the library's fragments differ."""
    from rdkit.Chem import rdFingerprintGenerator

    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=FINGERPRINT_BITS)
    counts = np.zeros((len(molecules), FINGERPRINT_BITS), np.float32)
    properties, bad = [], []
    for i, structure in enumerate(_parse(molecule.smiles for molecule in molecules)):
        if structure is None:
            bad.append(molecules[i])
        elif not bad:
            properties.append(_properties(structure))
            counts[i] = morgan.GetCountFingerprintAsNumPy(structure)
    if bad:
        raise _refusal(bad)
    return np.hstack([properties, _components(counts)])


def _parse(texts: Iterable[str]) -> Iterator[Any]:
    from rdkit import Chem, rdBase

    options = Chem.SmilesParserParams()
    options.parseName = False  # otherwise 'CC O' is ethane, named O
    with rdBase.BlockLogs():
        yield from (Chem.MolFromSmiles(text, options) if text and text.isascii() else None for text in texts)


def _properties(structure: Any) -> list[float]:
    from rdkit.Chem import rdMolDescriptors as of

    return [
        *of.CalcCrippenDescriptors(structure),  # logP and molar refractivity
        of.CalcTPSA(structure),
        of.CalcFractionCSP3(structure),
        of.CalcHallKierAlpha(structure),
        of.CalcExactMolWt(structure),
        of.CalcNumAromaticRings(structure),
        structure.GetNumHeavyAtoms(),
    ]


def _components(counts: Any) -> Floats:
    """Taken here and not from standardized columns, in which the rarest fragments would count most."""
    centred = np.log1p(counts[:, np.ptp(counts, axis=0) > 0])
    centred -= centred.mean(axis=0)
    sizes, directions = np.linalg.eigh((centred.T @ centred).astype(float))
    most = min(FINGERPRINT_COMPONENTS, len(counts) // MOLECULES_PER_COMPONENT)
    main = np.flatnonzero(sizes > 1e-4 * sizes.max(initial=0))[::-1][:most]
    return np.asarray(centred @ directions[:, main].astype(np.float32), dtype=float)


def _refusal(bad: list[Molecule]) -> NextrunError:
    lines = [
        f"{place}: " + (f"'{smiles[:200]}' is not a valid SMILES." if smiles else "there is no SMILES.")
        for smiles, place in bad[:_LISTED]
    ]
    lines += [f"… and {len(bad) - _LISTED:,} more."] if len(bad) > _LISTED else []
    remedy = "Copy each from a drawing program. For a level that is no molecule, write none as its SMILES."
    return NextrunError("\n    ".join([*lines, remedy]))
