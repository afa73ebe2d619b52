"""Check a TOML document against a named tuple's annotations, and build the tuple."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar, cast, get_args, get_origin

from orbit.config.remembered import remembered
from orbit.config.settings import Seconds
from orbit.errors import OrbitError
from orbit.files import open_regular

T = TypeVar("T")

MAX_BYTES = 1 << 20
# A field of this name takes the sub-tables that no other field claims.
OTHER_TABLES = "by_agent"
_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_AMOUNT = r"(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)"


def read_toml(path: str, remember: bool = False) -> dict[str, Any]:
    """The document at `path`; empty if there is none. Only one file is worth `remember`ing."""
    try:
        with open_regular(path) as file:
            data = file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise OrbitError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise OrbitError(f"{path} is over 1 MiB, too large to be a config file")
    return remembered(data, partial(_parsed, path)) if remember else _parsed(path, data)


def _parsed(path: str, data: bytes) -> dict[str, Any]:
    import tomllib

    try:
        text = data.decode("utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise OrbitError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise OrbitError(f"{path} is not valid TOML: {error}{_lookalike(text, error)}") from None


def _lookalike(text: str, error: Exception) -> str:
    """Name the character at fault if it only looks right, as a pasted quote or space can."""
    import unicodedata

    place = re.search(r"line (\d+), column (\d+)\)$", str(error))
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    if found.isascii():
        return ""
    return f"; replace the {unicodedata.name(found, ascii(found)).lower()} there"


def duration(text: str) -> Seconds | None:
    """A duration as Go writes it."""
    if text != "0" and not re.fullmatch(f"(?:{_AMOUNT})+", text):
        return None
    return Seconds(sum(float(size) * _UNITS[unit] for size, unit in re.findall(_AMOUNT, text)))


def build(kind: type[T], value: object, origin: str, warnings: list[str], key: str = "") -> T:
    """`value` as a `kind`. Errors name `origin` and the key; unknown keys add to `warnings`."""
    return cast(T, _convert(kind, value, _Source(kind, origin, warnings), key))


class _Source(NamedTuple):
    # What the whole of it is to become.
    kind: Any
    origin: str
    warnings: list[str]


def _convert(kind: Any, value: Any, source: _Source, key: str) -> object:
    generic, arguments = get_origin(kind), get_args(kind)
    if generic is Literal:
        if value in arguments:
            return value
        allowed = "one of " + ", ".join(f'"{choice}"' for choice in arguments)
    elif generic is tuple:
        words = ([value] if value else []) if isinstance(value, str) else value
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            return tuple(words)
        allowed = "a list of strings"
    elif kind is Seconds:
        if isinstance(value, str) and (seconds := duration(value)) is not None:
            return seconds
        allowed = 'a duration such as "900ms", "30s" or "1h30m"'
    elif kind in (bool, int, str):
        if type(value) is kind and (kind is not int or value >= 0):
            return value
        allowed = {bool: "true or false", int: "a whole number, 0 or more", str: "a string"}[kind]
    elif not isinstance(value, dict):
        allowed = "a table"
    elif generic is Mapping:
        return {
            name: _convert(arguments[1], item, source, f"{key}.{name}")
            for name, item in value.items()
        }
    else:
        return _record(kind, value, source, key)
    raise OrbitError(f"{source.origin}: {key} is {value!r:.60}, but must be {allowed}")


def _record(kind: Any, table: dict[str, Any], source: _Source, key: str) -> object:
    types = dict(kind.__annotations__)
    others_type = types.pop(OTHER_TABLES, None)
    fields, others = {}, {}
    for name, value in table.items():
        dotted = f"{key}.{name}".lstrip(".")
        if name in types:
            fields[name] = _convert(types[name], value, source, dotted)
        elif others_type and isinstance(value, dict):
            others[name] = value
        else:
            hint = _rightful_place(name, source.kind) or suggestion(name, list(types))
            source.warnings.append(f"{source.origin}: unknown key {dotted}{hint}")
    if others:
        fields[OTHER_TABLES] = _convert(others_type, others, source, key)
    return kind(**fields)


def _rightful_place(name: str, whole: Any) -> str:
    """A line that is added at the end of a file falls into its last table."""
    fields = getattr(whole, "__annotations__", {})
    if name in fields and not _is_table(fields[name]):
        return "; it belongs above the first [table]"
    tables = [f"[{table}]" for table in fields if name in getattr(fields[table], "_fields", ())]
    return f"; it belongs under {' or '.join(tables)}" if tables else ""


def _is_table(kind: Any) -> bool:
    return hasattr(kind, "_fields") or get_origin(kind) is Mapping


def suggestion(word: str, choices: list[str]) -> str:
    """The end of a message about a misspelt word."""
    from difflib import get_close_matches

    nearest = get_close_matches(word, choices, n=1)
    return f"; did you mean {nearest[0]}?" if nearest else ""
