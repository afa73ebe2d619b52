"""Ask OpenCode for a summary. It always records a session: the scratch folder hides that.

It has no model that every provider offers, so the user's default is used.
"""

import json
import re
from collections.abc import Mapping

_AGENT = "orbit-summary"
# An agent's own permissions outrank the user's, and a denied tool is not offered to the model.
_DEFINITION = {"prompt": "Answer in plain text.", "permission": {"*": "deny"}}

ENVIRONMENT: Mapping[str, str] = {
    "OPENCODE_CONFIG_CONTENT": json.dumps({"agent": {_AGENT: _DEFINITION}, "share": "disabled"}),
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
}


def arguments() -> list[str]:
    # Without a title, it would ask a model for one.
    return ["run", "--agent", _AGENT, "--title", "summary"]


def cause(stdout: str, stderr: str) -> str:
    said = re.sub(r"\x1b\[[\d;]*m", "", stderr)
    return said.rpartition("Error: ")[2].strip() or stdout


def fallback(arguments: list[str], cause: str) -> list[str] | None:
    return None
