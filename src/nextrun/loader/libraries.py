"""Levels that come from a file, and levels that are molecules."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from nextrun.errors import NextrunError, Wording
from nextrun.loader.faults import Faults
from nextrun.loader.molecules import Molecule, describe, is_smiles, means_no_molecule
from nextrun.loader.paths import table_source
from nextrun.sheets import is_frame, quoted
from nextrun.sheets.libraries import Library, read_library
from nextrun.spec import Column, Parameter, Spec

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass
class Libraries:
    """Read before the rest of the campaign, which is checked against their levels."""

    found: dict[str, Library] = field(default_factory=dict)  # by parameter
    written: dict[str, str] = field(default_factory=dict)  # by parameter: the path as the user gave it
    structures: dict[str, dict[str, str]] = field(default_factory=dict)  # by parameter: SMILES by level
    files: list[Path] = field(default_factory=list)

    def spelt_out(self, source: Mapping[str, Any], folder: Path, faults: Faults) -> dict[str, Any]:
        """The campaign with a list for each table of `values`, and true for each table of `smiles`."""
        if not isinstance(parameters := source.get("parameters"), Mapping):
            return dict(source)
        entries = dict(parameters)
        for name, entry in parameters.items():
            if isinstance(entry, Mapping) and _is_table(entry.get("values")):
                with faults.at(f"parameters.{name}.values"):
                    entries[name] = {**entry, "values": self._read(str(name), entry, folder, source)}
            if isinstance(entry, Mapping) and isinstance(smiles := entry.get("smiles"), Mapping):
                self.structures[name] = {str(level): str(text) for level, text in smiles.items()}
                entries[name] = {**entries[name], "smiles": True}
        faults.raise_any()
        return {**source, "parameters": entries}

    def added_to(self, spec: Spec, faults: Faults) -> Spec:
        """A molecule's descriptors go beside any that the user gave."""
        descriptors, notes = dict(spec.descriptors), list(spec.notes)
        for parameter in (parameter for parameter in spec.parameters if parameter.smiles):
            with faults.at(f"parameters.{parameter.name}.smiles"):
                computed = describe(self._molecules(parameter))
                given = descriptors.get(parameter.name, computed[:, :0])
                if np.ptp(table := np.hstack([given, computed]), axis=0).any():
                    descriptors[parameter.name] = table
        for name, path in self.written.items():
            spec.document["parameters"][name]["values"] = path
        for parameter in (parameter for parameter in spec.parameters if parameter.name in self.structures):
            known = spec.document["parameters"][parameter.name]["smiles"] = self.structures[parameter.name]
            levels = map(str, parameter.values or ())
            if lacking := quoted(x for x in levels if x not in known and not means_no_molecule(x)):
                notes.append(
                    f"{parameter.name} has no SMILES for {lacking}, taken as unlike the other levels."
                )
        notes += [note for library in self.found.values() for note in library.notes]
        return replace(spec, descriptors=descriptors, files=(*spec.files, *self.files), notes=tuple(notes))

    def _read(self, name: str, entry: Mapping[str, Any], folder: Path, source: Mapping[str, Any]) -> Any:
        table, smiles = table_source(entry["values"], folder), entry.get("smiles")
        sheet = source.get("sheet")
        decimal = sheet.get("decimal") if isinstance(sheet, Mapping) else None
        others = entry.get("columns", ())
        headers = tuple(map(str, others if isinstance(others, list | tuple) else [others]))
        structures = smiles if isinstance(smiles, str) else smiles is True
        library = read_library(table, Column(name=name, columns=headers), structures, decimal)
        if smiles is True and library.title and is_smiles(library.header):
            raise NextrunError(f"{library.title} starts with a molecule. Add a first row that says SMILES.")
        self.found[name] = library
        if isinstance(table, Path):
            self.files.append(table)
            self.written[name] = fspath(entry["values"])
        labels = smiles or entry.get("descriptors") is not None
        return library.levels if labels or library.numbers is None else library.numbers

    def _molecules(self, parameter: Parameter) -> tuple[Molecule, ...]:
        library, levels = self.found.get(parameter.name), [str(level) for level in parameter.values or ()]
        if not parameter.categorical:
            raise NextrunError(
                "Molecules are the levels of a category." + Wording(" List them under values, in quotes.")
            )
        if (known := self.structures.get(parameter.name)) is not None:
            return tuple(Molecule(known.get(level) or "none", level) for level in levels)
        if library is not None:
            pairs = zip(library.smiles or levels, levels, strict=True)
            smiles = (text or ("none" if means_no_molecule(level) else "") for text, level in pairs)
            return tuple(map(Molecule, smiles, library.places))
        if parameter.smiles is not True:
            raise NextrunError(
                'A header belongs to a file of levels, such as values = "ligands.csv". '
                "If the values themselves are SMILES, write smiles = true."
            )
        return tuple(Molecule(level, f"value {i}") for i, level in enumerate(levels, 1))


def _is_table(values: object) -> bool:
    """Other text is more likely a level that lacks its brackets, or a file whose lines must not be shown."""
    if isinstance(values, str | PathLike):
        return fspath(values).lower().endswith(TABLE_SUFFIXES)
    return is_frame(values)
