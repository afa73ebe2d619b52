"""Cut a TOML document into its statements, so that one can be added and no other byte moves."""

import re
import tomllib
from typing import Any, Literal, NamedTuple

Key = tuple[str, ...]

_STRING = r"""
    "{3} (?:\\.|[^\\])*? "{3,5} | '{3} .*? '{3,5} | " (?:\\.|[^"\\])* " | ' [^']* '
"""
# Strings and comments are matched whole, which hides the brackets and line ends in them.
_TOKEN = re.compile(rf"{_STRING} | \#[^\n]* | [][{{}}\n=]", re.VERBOSE | re.DOTALL)


class Statement(NamedTuple):
    kind: Literal["blank", "comment", "header", "setting"]
    # Whole lines, with their ends.
    text: str
    # The header that it stands under, or is.
    table: Key
    # A setting's full name, its table's included.
    key: Key = ()


def split(document: str) -> list[Statement]:
    """The statements of a valid document. Their texts add up to it."""
    statements: list[Statement] = []
    start = depth = 0
    ends = []
    for token in _TOKEN.finditer(document):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and depth == 0:
            ends.append(token.end())
    for end in (*ends, len(document)):
        if text := document[start:end]:
            statements.append(_statement(text, statements[-1].table if statements else ()))
        start = end
    return statements


def _statement(text: str, table: Key) -> Statement:
    match text.strip()[:1]:
        case "":
            return Statement("blank", text, table)
        case "#":
            return Statement("comment", text, table)
        case "[":
            return Statement("header", text, _only_key(text))
    equals = next(token for token in _TOKEN.finditer(text) if token[0] == "=")
    return Statement("setting", text, table, table + _only_key(f"{text[: equals.end()]} 0"))


def _only_key(line: str) -> Key:
    key: Key = ()
    value: Any = tomllib.loads(line)
    while value and isinstance(value, dict):
        [(name, value)] = value.items()
        key += (name,)
    return key


def has_comment(statement: Statement) -> bool:
    return any(token[0].startswith("#") for token in _TOKEN.finditer(statement.text))
