"""Checks for the values in a request. Each returns the value as it is stored, or refuses."""

import re
from functools import lru_cache
from typing import Any, NoReturn

from orbit.errors import OrbitError
from orbit.records.rosters import Json
from orbit.wave.names import is_agent_id

MAX_DEPTH = 32
MAX_ID_LENGTH = 255
_MAX_INTEGER = 2**53
_MOMENT = r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)"


class Refusal(OrbitError):
    """A request that changes nothing, with the HTTP status and the body that say why."""

    def __init__(self, error: str, status: int = 400, **more: str) -> None:
        super().__init__(f"{error}: {more['detail']}" if "detail" in more else error)
        self.status = status
        self.body = {"error": error, **more}


def _refuse(name: str, value: object, wanted: str) -> NoReturn:
    raise Refusal(f"{name} is missing" if value is None else f"{name} must be {wanted}")


def table(name: str, value: Any) -> Json:
    if not isinstance(value, dict):
        _refuse(name, value, "an object")
    return value


def string(name: str, value: Any) -> str:
    if not isinstance(value, str):
        _refuse(name, value, "a string")
    return value


def optional(name: str, value: Any) -> str | None:
    return None if value is None else string(name, value)


def text(name: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        _refuse(name, value, "a string that is not blank")
    return value


def strings(name: str, value: Any) -> list[str]:
    if value is None:
        return []
    if not isinstance(value, list) or not {str}.issuperset(map(type, value)):
        _refuse(name, value, "a list of strings")
    return value


def _no_placeholder(name: str, value: str) -> str:
    """Agents copy the examples in their instructions, angle brackets and all."""
    trimmed = value.strip()
    if trimmed.startswith("<") and trimmed.endswith(">") and "\n" not in trimmed:
        raise Refusal(f"{name} is an unfilled placeholder", field=name, value=value[:1000])
    return value


def prose(name: str, value: Any) -> str:
    return _no_placeholder(name, text(name, value))


def optional_prose(name: str, value: Any) -> str | None:
    return None if value is None else _no_placeholder(name, string(name, value))


def errors(name: str, value: Any) -> list[str]:
    if not strings(name, value):
        _refuse(name, value, "a list of at least one string")
    return [_no_placeholder(name, item) for item in value]


def agent_id(name: str, value: Any) -> str:
    return _stored_id(string(name, value))


@lru_cache(maxsize=256)
def _stored_id(value: str) -> str:
    if not value.strip():
        raise Refusal("agent_id must not be blank")
    if len(value) > MAX_ID_LENGTH or not is_agent_id(value):
        detail = "an id is `supervisor`, or lower-case words joined by `-`, such as feat-auth"
        raise Refusal("invalid agent_id", value=value[:1000], detail=detail)
    return inbox_name(value)


def inbox_name(value: str) -> str:
    """An id with a slash would name an inbox that no URL can reach."""
    return value.strip().replace("/", "-")


def _integer(name: str, value: Any, least: int) -> int:
    if type(value) is not int or not least <= value <= _MAX_INTEGER:
        _refuse(name, value, f"a whole number, {least} or more")
    return value


def positive(name: str, value: Any) -> int:
    return _integer(name, value, 1)


def moment(name: str, value: Any) -> str:
    from datetime import datetime

    try:
        if re.fullmatch(_MOMENT, string(name, value)) and datetime.fromisoformat(value.upper()):
            return str(value)
    except ValueError:
        pass
    _refuse(name, value, "an RFC 3339 time, such as 2030-01-31T09:15:00Z")


def anything(name: str, value: Any) -> Any:
    """Any JSON that is shallow enough for every reader to print."""
    if value is None:
        return None
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [
            item
            for one in level
            if isinstance(one, (dict, list))
            for item in (one.values() if isinstance(one, dict) else one)
        ]
        if not level:
            return value
    raise Refusal(f"{name} is nested more than {MAX_DEPTH} deep")


def claims(name: str, value: Any) -> list[str | Json]:
    """An intent's files."""
    if not isinstance(value, list) or not value:
        _refuse(name, value, "a list of at least one file")
    return [_claim(item) for item in value]


def _claim(value: Any) -> str | Json:
    if not isinstance(value, dict):
        return text("each of files", value)
    claim: Json = {"path": text("path", value.get("path"))}
    if (regions := value.get("regions")) is not None:
        if not isinstance(regions, list):
            _refuse("regions", regions, "a list")
        if len(regions) > 200:
            raise Refusal("a file may have at most 200 regions; claim the whole file")
        claim["regions"] = [_region(table("each of regions", one)) for one in regions]
    return claim


def _region(value: Json) -> Json:
    kind = value.get("kind")
    if kind == "range":
        lines = {key: _integer(key, value.get(key), 0) for key in ("start_line", "end_line")}
        return {"kind": kind, **lines}
    if kind not in ("function", "class", "block"):
        _refuse("a region's kind", kind, "function, class, block or range")
    key = "anchor" if kind == "block" else "name"
    return {"kind": kind, key: text(key, value.get(key))}
