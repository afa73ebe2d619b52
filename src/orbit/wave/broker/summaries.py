"""Say in one line what a message is. It may come from any broker, so nothing is assumed of it."""

from typing import Any

from orbit.records.rosters import Json
from orbit.text import plural
from orbit.wave.broker import protocol
from orbit.wave.broker.regions import describe


def fields_of(message: Json) -> Json:
    payload = message.get("payload")
    return payload if isinstance(payload, dict) else message


def label(message: Json) -> str:
    """Its type, less the part before the dot."""
    return str(message.get("type", "?")).rpartition(".")[2]


def subject(message: Json) -> str:
    fields = fields_of(message)
    names = (message.get("agent_id"), *map(fields.get, ("agent_id", "from", "branch_id")))
    return str(next(filter(None, names), "?"))


def summary(message: Json) -> str:
    try:
        return _summary(message.get("type"), fields_of(message))
    except (LookupError, TypeError, AttributeError):
        return ""


def with_errors(message: Json) -> str:
    """Its summary, which only counts the errors in feedback, and then what they say."""
    errors = fields_of(message).get("errors")
    said = " ".join(map(str, errors)) if isinstance(errors, list) else ""
    return summary(message) + _if_any(": {}", said)


def _if_any(template: str, value: Any) -> str:
    return template.format(value) if value and str(value).strip() else ""


def _summary(kind: object, fields: Json) -> str:
    match kind:
        case protocol.STATUS:
            message = _if_any(": {}", fields.get("message"))
            return f"{fields['status']}{message}{_if_any(' ({})', fields.get('activity'))}"
        case protocol.ARTIFACT:
            if files := fields.get("modified_files"):
                return f"{fields['status']}: {files[0]}"
            exports = ", ".join(fields.get("exports") or ())
            return f"{fields['status']}{_if_any(': exports {}', exports)}"
        case protocol.BLOCKED:
            return f"needs {fields['needs']} from {fields['from']}"
        case protocol.QUESTION:
            return str(fields["question"])
        case protocol.ANSWER:
            about = _if_any(" (re: {})", fields.get("re"))
            return f"from {fields['from']}{about}: {fields['answer']}"
        case protocol.FEEDBACK:
            return f"from {fields['from']}: {plural(len(fields['errors']), 'error')}"
        case protocol.VERIFIED:
            return f"by {fields['verified_by']}{_if_any(': {}', fields.get('message'))}"
        case protocol.INTENT:
            claims = (claim for claim in fields["files"] if isinstance(claim, dict))
            regions = (describe(one) for claim in claims for one in claim.get("regions") or ())
            return f"{fields['summary']}{_if_any(': {}', next(regions, ''))}"
        case protocol.ADVANCED_MAIN:
            merge = f"{fields['merged_branch']} merged into {fields['base']}"
            return _if_any("{}", fields.get("summary")) or f"{merge} @ {fields['new_main_sha']}"
        case protocol.LEARNING:
            return f"{fields['category']}: {fields['title']}"
        case protocol.VERIFY_NOW:
            return f"verify {fields['branch_id']}"
    return ""


def idle_time(seconds: int) -> str:
    """`20s`, `45m`, `1h`, `3h12m`."""
    hours, minutes = divmod(seconds // 60, 60)
    if hours:
        return f"{hours}h{minutes}m" if minutes else f"{hours}h"
    return f"{minutes}m" if minutes else f"{seconds}s"
