"""Changes a campaign file's text as a careful person would: all that is not changed stays as written.

tomlkit alone cannot rename a key in its place, and adds a key below the comment on the next section.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import Array, Float, InlineTable, Integer, Item, String

from nextrun.errors import NextrunError
from nextrun.loader.statements import KEY, KEY_PART, KeyPath, Statement, statements
from nextrun.loader.toml_text import toml_loads

_LONG_LIST = 90  # characters


def rewritten(text: str, document: Mapping[str, Any], names: Mapping[KeyPath, str] | None = None) -> str:
    """The text, changed to say `document`. `names` has the new name of each key that keeps its place."""
    newline, ended = "\r\n" if "\r\n" in text else "\n", text.replace("\r\n", "\n")
    ended += "\n" if ended and not ended.endswith("\n") else ""
    renamed = "".join(_renamed(statement, names or {}) for statement in statements(ended))
    file = _File(renamed)
    try:
        file.change((), toml_loads(renamed), document)
        if toml_loads(file.text) == document:
            return file.text.replace("\n", newline)
    except tomllib.TOMLDecodeError:
        pass
    raise NextrunError("The campaign file is laid out in a way that only the text editor can change.")


class _File:
    def __init__(self, text: str) -> None:
        self._all = list(statements(text))

    @property
    def text(self) -> str:
        return "".join(statement.text for statement in self._all)

    def change(self, path: KeyPath, before: Any, after: Any) -> None:
        if before == after:
            return
        own = (i for i, each in enumerate(self._all) if path and each.path == path and not each.is_header)
        if (i := next(own, None)) is not None:
            self._all[i] = replace(self._all[i], text=_with_value(self._all[i].text, after))
        elif isinstance(before, dict) and isinstance(after, dict) and (after or not path):
            for key in after:
                if key in before:
                    self.change((*path, key), before[key], after[key])
                else:
                    self._add((*path, key), after[key])
            for key in before.keys() - after.keys():
                self._remove((*path, key))
        else:
            self._remove(path)
            self._add(path, after)

    def _remove(self, path: KeyPath) -> None:
        self._all = [each for each in self._all if not each.is_under(path)]

    def _add(self, path: KeyPath, value: Any) -> None:
        parent = path[:-1]
        kin = [i for i, each in enumerate(self._all) if each.is_under(parent)]
        beside = [i for i in kin if len(self._all[i].section) <= len(parent)]
        if isinstance(value, dict) and not (parent and beside):
            self._add_section(path, value, kin[-1] + 1 if parent and kin else len(self._all))
        elif beside:
            section = self._all[beside[-1]].section
            self._all.insert(beside[-1] + 1, _key_line(section, path, value))
        elif parent:  # so far it has only sections of its own
            self._add_section(parent, {path[-1]: value}, len(self._all))
        else:
            self._add_first(_key_line((), path, value), kin[0] if kin else len(self._all))

    def _add_section(self, path: KeyPath, keys: Mapping[str, Any], place: int) -> None:
        header = Statement(f"[{_key_text(path)}]\n", 0, path, path)
        lines = [header, *(_key_line(path, (*path, key), value) for key, value in keys.items())]
        self._all[place:place] = [_GAP, *lines] if place and self._all[place - 1].text.strip() else lines

    def _add_first(self, line: Statement, first_header: int) -> None:
        """Above the first section, and above the comment that belongs to it."""
        place = first_header
        while place and self._all[place - 1].text.strip():
            place -= 1
        self._all[place:place] = [line, _GAP]


_GAP = Statement("\n", 0, (), ())


def _renamed(statement: Statement, names: Mapping[KeyPath, str]) -> str:
    text, path = statement.text, statement.path
    if not (key := KEY.match(text)):
        return text
    for back, part in enumerate(reversed(list(KEY_PART.finditer(key[0])))):
        if (name := names.get(path[: len(path) - back])) is not None:
            text = text[: part.start()] + _key_text((name,)) + text[part.end() :]
    return text


def _key_text(path: KeyPath) -> str:
    return ".".join(tomlkit.key(part).as_string() for part in path)


def _key_line(section: KeyPath, path: KeyPath, value: Any) -> Statement:
    return Statement(f"{_key_text(path[len(section) :])} = {_value_text(value)}\n", 0, section, path)


def _with_value(text: str, value: Any) -> str:
    key = KEY.match(text)
    assert key is not None
    old = tomlkit.parse(f"old = {text[key.end() :]}").item("old")
    assert isinstance(old, Item)
    comment = text[key.end() + len(old.as_string()) :]
    return key[0] + _value_text(value, old) + comment


def _value_text(value: Any, old: object = None) -> str:
    if isinstance(old, Array | Float | InlineTable | Integer | String) and old.unwrap() == value:
        return old.as_string()
    if isinstance(value, dict):
        olds: Mapping[str, Any] = old if isinstance(old, InlineTable) else {}
        pairs = [f"{_key_text((key,))} = {_value_text(item, olds.get(key))}" for key, item in value.items()]
        return "{ " + ", ".join(pairs) + " }" if pairs else "{}"
    if not isinstance(value, list):
        return str(tomlkit.item(value).as_string())
    if isinstance(old, Array) and "\n" in old.as_string():  # its lines may have comments
        return _patched(old, value)
    items = list(map(_value_text, value))
    short = "[" + ", ".join(items) + "]"
    return short if len(short) <= _LONG_LIST else "[\n" + "".join(f"  {item},\n" for item in items) + "]"


def _patched(array: Array, items: list[Any]) -> str:
    steps = SequenceMatcher(None, list(map(repr, array.unwrap())), list(map(repr, items)), autojunk=False)
    for step, start, end, first, last in reversed(steps.get_opcodes()):
        if step != "equal":
            shared = min(end - start, last - first)
            for i in reversed(range(start + shared, end)):
                del array[i]
            for i, item in enumerate(items[first:last]):
                if i < shared:
                    array[start + i] = item
                else:
                    array.insert(start + i, item)
    return array.as_string()
