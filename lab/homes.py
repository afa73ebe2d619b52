"""Set a throwaway home up so that each real CLI opens at its prompt and talks to a mock."""

import json
from pathlib import Path

CLAUDE_KEY = "dummy-key-for-the-local-mock-server"

CODEX_CONFIG = """\
model = "mock-model"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:{port}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[features]
daemon_updates = false
plugins = false
"""


def configure(
    home: Path, anthropic_port: int, openai_port: int, gemini_port: int
) -> dict[str, str]:
    """Write each CLI's settings. Returns the variables that it needs as well."""
    for folder in (".claude", ".codex", ".copilot", ".gemini", ".config/opencode"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    _merge(
        home / ".claude.json",
        hasCompletedOnboarding=True,
        hasSeenAutoDefaultNudge=True,
        customApiKeyResponses={"approved": [CLAUDE_KEY[-20:]], "rejected": []},
    )
    # The mock cannot judge commands as auto mode needs, so Claude asks about them.
    _merge(home / ".claude/settings.json", permissions={"defaultMode": "default"})
    (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(port=openai_port))
    _merge(home / ".copilot/settings.json", banner="never", showTipsOnStartup=False)
    _merge(
        home / ".gemini/settings.json",
        security={"auth": {"selectedType": "gemini-api-key"}},
        general={"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        privacy={"usageStatisticsEnabled": False},
        # Left to choose, it would first ask a model which model to use.
        model={"name": "gemini-2.5-pro"},
    )
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"http://127.0.0.1:{openai_port}/v1", "apiKey": "dummy"},
        "models": {"mock-model": {}},
    }
    _merge(
        home / ".config/opencode/opencode.json",
        model="mock/mock-model",
        provider={"mock": provider},
        permission={"bash": "ask"},
        snapshot=False,
    )
    # Or else it tries to fetch this package at every start.
    (home / ".config/opencode/node_modules").mkdir(exist_ok=True)
    fetched = {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}
    _merge(home / ".config/opencode/package-lock.json", packages=fetched)
    return {
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{anthropic_port}",
        "ANTHROPIC_API_KEY": CLAUDE_KEY,
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "MOCK_API_KEY": "dummy",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"http://127.0.0.1:{openai_port}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "gpt-5.4",
        "GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{gemini_port}",
        "GEMINI_API_KEY": "dummy",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER": "1",
    }


def trust(home: Path, project: Path) -> None:
    """Spare `project` each CLI's folder-trust dialog."""
    projects = _read(home / ".claude.json").get("projects", {})
    projects[str(project)] = {"hasTrustDialogAccepted": True}
    _merge(home / ".claude.json", projects=projects)
    config, table = home / ".codex/config.toml", f"[projects.{json.dumps(str(project))}]"
    if table not in (text := config.read_text()):
        config.write_text(f'{text}\n{table}\ntrust_level = "trusted"\n')
    folders = _read(home / ".copilot/config.json").get("trustedFolders", [])
    _merge(home / ".copilot/config.json", trustedFolders=[*folders, str(project)])
    _merge(home / ".gemini/trustedFolders.json", **{str(project): "TRUST_FOLDER"})


def _read(path: Path) -> dict:
    lines = path.read_text().splitlines() if path.exists() else ["{}"]
    return json.loads("".join(line for line in lines if not line.startswith("//")))


def _merge(path: Path, **values: object) -> None:
    path.write_text(json.dumps(_read(path) | values))
