"""Bring the text of a config file up to date. It only gains lines, and loses only orbit's own."""

import re
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from orbit.config.retired import is_retired
from orbit.config.statements import Key, Statement, has_comment, split

RETIRED_NOTE = "# orbit retired the command that it once wrote here, and now supplies its own.\n"


class Revision(NamedTuple):
    text: str
    # Dotted names.
    added: list[str]
    retired: list[str]


def revise(text: str, template: str) -> Revision:
    """`text`, a valid document, with the settings of `template` that it lacks."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text, retired = _retire(text, newline)
    added = []
    known = dict(documented(template))
    settings, statements = tomllib.loads(text), split(text)
    for key, lines in known.items():
        # Mending a line that is misspelt or commented out would define the setting twice.
        if not _is_missing(key, settings, list(known)) or _is_commented_out(key, statements):
            continue
        longer = _insert(split(text), key, lines, newline)
        if _gained_only(key, text, longer):
            text = longer
            added.append(".".join(key))
    return Revision(text, added, retired)


def documented(template: str) -> Iterator[tuple[Key, list[str]]]:
    """Each setting, with its lines: the comment above it, then itself."""
    lines: list[str] = []
    for statement in split(template):
        lines = [*lines, statement.text] if statement.kind in ("comment", "setting") else []
        if statement.kind == "setting":
            yield statement.key, lines
            lines = []


def _retire(text: str, newline: str) -> tuple[str, list[str]]:
    settings, parts, retired = tomllib.loads(text), [], []
    for statement in split(text):
        match statement.key, _at(settings, statement.key):
            case ("summary", agent, "command"), list(command) if is_retired(agent, command):
                retired.append(".".join(statement.key))
                parts.append(RETIRED_NOTE.replace("\n", newline))
                # A remark beside it is the user's.
                if has_comment(statement):
                    parts.append(re.sub(r"(?m)^(?=.)", "# ", statement.text))
            case _:
                parts.append(statement.text)
    return "".join(parts), retired


def _is_missing(key: Key, table: object, known: list[Key]) -> bool:
    """Whether a setting is absent even under a misspelt name."""
    for depth, name in enumerate(key):
        if not isinstance(table, dict):
            return False
        if name not in table:
            names = {other[depth] for other in known if other[:depth] == key[:depth]}
            unknown = table.keys() - names
            return [name] not in (get_close_matches(word, names, 1, 0.75) for word in unknown)
        table = table[name]
    return False


def _is_commented_out(key: Key, statements: list[Statement]) -> bool:
    """Whether the setting is, or the whole of its table."""
    table, name = key[:-1], key[-1]
    has_header = any(statement.table == table for statement in statements)
    for statement in statements:
        line = re.sub(r"[#\s]", "", statement.text) if statement.kind == "comment" else ""
        if line.startswith(f"{name}=") and statement.table == table:
            return True
        if line == f"[{'.'.join(table)}]" and not has_header:
            return True
    return False


def _insert(statements: list[Statement], key: Key, lines: list[str], newline: str) -> str:
    table = key[:-1]
    *comments, setting = lines
    # The last line of the table, be it under its own header or in dotted keys at the top.
    members = [
        index
        for index, statement in enumerate(statements)
        if (statement.kind in ("header", "setting") and statement.table == table)
        or (not statement.table and statement.key[:-1] == table and statement.key)
    ]
    if members:
        position = members[-1] + 1
        prefix = "".join(f"{name}." for name in table[len(statements[members[-1]].table) :])
        block = ["\n", *comments, prefix + setting]
    elif table:
        position, block = len(statements), ["\n", f"[{'.'.join(table)}]\n", *lines]
    else:
        position, block = _above_first_table(statements), [*lines, "\n"]
    before = "".join(statement.text for statement in statements[:position])
    after = "".join(statement.text for statement in statements[position:])
    if before and not before.endswith("\n"):
        before += newline
    return before + "".join(block).replace("\n", newline) + after


def _above_first_table(statements: list[Statement]) -> int:
    kinds = [statement.kind for statement in statements]
    if "header" not in kinds:
        return len(kinds)
    position = kinds.index("header")
    # A comment that touches a header is about that table.
    while position and kinds[position - 1] == "comment":
        position -= 1
    return position


def _gained_only(key: Key, before: str, after: str) -> bool:
    """False where TOML allows no addition, as to an inline table."""
    try:
        settings = tomllib.loads(after)
    except tomllib.TOMLDecodeError:
        return False
    return _keys(settings) == {*_keys(tomllib.loads(before)), key}


def _keys(table: dict[str, Any], above: Key = ()) -> set[Key]:
    found: set[Key] = set()
    for name, value in table.items():
        key = (*above, name)
        found |= _keys(value, key) if isinstance(value, dict) else {key}
    return found


def _at(settings: Any, key: Key) -> Any:
    for name in key:
        settings = settings.get(name) if isinstance(settings, dict) else None
    return settings
