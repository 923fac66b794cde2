"""Replacing the campaign file, unless that would leave the campaign broken or undo someone's change."""

import threading
from dataclasses import dataclass, replace

from nextrun.campaign import Campaign
from nextrun.campaign.state import check_edit
from nextrun.errors import NextrunError
from nextrun.loader import parse_spec, parse_toml
from nextrun.sheets import Upload, write_bytes
from nextrun.spec import Spec
from nextrun.storage import ownership, refuse_leftover
from nextrun.transfer.related import RelatedSources, require_readable
from nextrun.web.campaign_file import Stale, accept_edit, check_seen, hide_secrets, written_paths
from nextrun.web.workspace import Workspace

_writing = threading.Lock()


@dataclass(frozen=True)
class Replacement:
    """A text that has passed every check, and the one that it was checked against."""

    workspace: Workspace
    original: str
    text: str
    spec: Spec

    def try_sheet(self, sheet: Upload) -> None:
        # Other files play no part in recording, and a dict would look for them in another folder.
        document = parse_toml(self.text, "")
        document.update(candidates=None, related=None, storage=None)
        for parameter in self.spec.parameters:
            keys = document["parameters"][parameter.name]
            keys |= {"descriptors": None, "smiles": None}
            if isinstance(keys.get("values"), str):
                keys["values"] = parameter.values
        for name, curve in self.spec.curves.items():
            asked = {"at": curve.at, "goal": curve.wanted, "min": curve.low, "max": curve.high}
            document["outcomes"][name] |= {key: values.tolist() for key, values in asked.items()}
        with Campaign(document, ":memory:") as trial:
            trial.record(sheet, dry_run=True)

    def write(self) -> None:
        with _writing:
            if (now := self.workspace.text()) != self.text:
                if now != self.original:  # the checks take a while
                    raise Stale(self.workspace.path.name)
                write_bytes(self.workspace.path, self.text.encode())


def checked(workspace: Workspace, text: str, seen: str | None, version: str | None = None) -> Replacement:
    path, original = workspace.path, workspace.text()
    if original and hide_secrets(original) == text:  # sent twice, or nothing was changed
        text = original
    else:
        check_seen(original, seen, version, path.name)
        text = accept_edit(text, original, path.parent, workspace.folder)
    spec = parse_spec(text, path.parent, try_rules=True)
    refuse_leftover(path)
    _check_new_sources(workspace, spec, written_paths(original))
    try:
        campaign = workspace.campaign
    except NextrunError:  # the file is missing or broken, but there may be runs
        check_edit(path, spec)
    else:
        campaign.check(spec)
    return Replacement(workspace, original, text, spec)


def _check_new_sources(workspace: Workspace, spec: Spec, known: list[str]) -> None:
    """One that has gone since it was named does not hold up other changes."""
    new = {name: path for name, path in spec.sources.items() if spec.document["related"][name] not in known}
    own = ownership.own_location(workspace.path, spec)
    require_readable(RelatedSources().added_to(replace(spec, sources=new), own))
