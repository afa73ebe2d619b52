"""The MCP server, through the SDK's own client."""

import asyncio
import json
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

from lab.brokers import WAVE, BareWave
from lab.waves import Wave, add_stand_in, write
from orbit.wave.broker import members
from orbit.wave.config.load import load_wave_config
from orbit.wave.launch.crew import TOOLS

SAMPLES = Path(__file__).parent.parent / "samples"


class Tools:
    def __init__(self, client):
        self.client = client

    async def names(self):
        return {tool.name for tool in (await self.client.list_tools()).tools}

    async def call(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    async def refusal(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@asynccontextmanager
async def serving(sandbox, folder):
    arguments = [*WAVE[1:], "mcp", "--repo", str(folder)]
    async with Client(
        StdioServerParameters(command=WAVE[0], args=arguments, env=sandbox.env)
    ) as client:
        yield Tools(client)


async def test_an_agent_and_the_orchestrator_each_get_their_own_tools_and_name(sandbox):
    config = "[supervisor]\nlearnings = true\n"
    wave = BareWave(sandbox, "feat/a", "feat/b", mode="supervisor", config=config)
    members.follow(wave.receipt, load_wave_config(str(wave.repo)).config)
    wave.agent("feat-b", "intent", "tax", "cart.py")
    async with (
        serving(sandbox, wave.worktree("feat-a")) as agent,
        serving(sandbox, wave.repo) as root,
    ):
        assert await agent.names() == set(TOOLS)
        assert "Unknown tool" in await agent.refusal("publish_verified", agent="feat-a")
        assert "placeholder" in await agent.refusal("publish_question", question="<ask>")

        waiting = asyncio.create_task(root.call("wait_for_events", since=1, timeout_seconds=59))
        assert await agent.call("publish_status", message="booting") == {"published": True}
        assert (await waiting)["entries"][0]["message"]["agent_id"] == "feat-a"

        claim = {"path": "cart.py", "regions": [{"kind": "function", "name": "total"}]}
        answer = await agent.call("publish_intent", summary="coupons", files=[claim, "a.py"])
        assert "forward conflict on cart.py (function total) with feat-b" in answer["warnings"][0]
        assert (await root.call("get_intent", branch_id="feat/a"))["intent"]["files"] == [
            "cart.py",
            "a.py",
        ]
        assert len((await agent.call("get_intents"))["intents"]) == 2
        (conflict,) = (await root.call("get_conflicts"))["conflicts"]
        assert (conflict["branches"], conflict["files"]) == (["feat-a", "feat-b"], ["cart.py"])

        await agent.call("publish_blocked", **{"needs": "the rates", "from": "feat/b"})
        await agent.call("publish_question", question="Per line?")
        cursor = (await agent.call("read_inbox"))["last_seq"]
        await root.call("publish_status", message="on it", phase="answering")
        await root.call("publish_answer", agent="feat-a", answer="Per line.")
        await root.call("publish_feedback", agent="feat-a", errors=["one", "two"], gate="testing")
        mail = (await agent.call("read_inbox", since=cursor))["messages"]
        assert mail[0]["payload"]["answer"] == "Per line."
        assert mail[1]["payload"]["errors"] == ["[testing] one", "[testing] two"]
        assert "the rates" in wave.agent("feat-b", "poll").stdout

        await agent.call("publish_artifact", exports=["Coupon"])
        await root.call("publish_verified", agent="feat/a", message="fine")
        await root.call("publish_advanced_main", branch="feat/a")
        counts = (await agent.call("get_session_summary"))["agents_by_status"]
        assert counts == {"verified": 1, "unknown": 1}
        status = json.dumps(await root.call("get_session_status"))
        assert "feat/b" in status and wave.receipt.broker_secret not in status
        headings = [one["category"] for one in (await root.call("get_learnings"))["sections"]]
        assert headings == ["Conflict events", "Where agents got stuck", "Recovery cycles"]


async def test_with_no_wave_it_reads_sessions_and_can_start_and_purge_one(sandbox):
    shutil.copytree(SAMPLES / "claude/store/projects", sandbox.home / ".claude/projects")
    add_stand_in(sandbox)
    wave = Wave(sandbox, sandbox.project())
    async with serving(sandbox, wave.repo) as root:
        assert await root.call("get_intents") == {"intents": []}
        assert await root.call("get_session_status") == {"session": None}
        assert await root.call("wait_for_events") == {"no_session": True}
        assert "no wave" in await root.refusal("publish_status", message="hello")

        rows = sandbox.rows()
        listed = await root.call("list_sessions", agent="claude", limit=2)
        assert [row["id"] for row in listed["sessions"]] == [row["id"] for row in rows[:2]]
        assert listed["total"] == len(rows) > 2
        assert (await root.call("list_sessions", state="working"))["total"] == 0
        longest = max(rows, key=lambda row: row["messages"])
        shown = json.loads(sandbox.orbit("show", longest["id"], "--json").stdout)["entries"]
        last = await root.call("read_session", id=longest["id"][:8], limit=2)
        assert (last["entries"], last["offset"]) == (shown[-2:], len(shown) - 2)
        first = await root.call("read_session", id=longest["id"], offset=0, limit=1)
        assert (first["entries"], first["next_offset"]) == (shown[:1], 1)
        found = await root.call("search_sessions", query=shown[0]["text"][:20].upper())
        assert longest["id"] in [row["id"] for row in found["sessions"]]
        assert "no session" in await root.refusal("read_session", id="zzz")

        await root.call("start_session", branches=["feat/a"])
        await root.call("pause_session")
        assert (await root.call("get_session_status"))["paused"]
        await root.call("stop_session")
        assert "confirm" in await root.refusal("purge_session")
        assert wave.status()["status"] == "stopped"
        write(wave.repo / ".git/info/exclude", ".git-paw\nnotes\n")
        write(Path(wave.agents()["feat/a"]["worktree_path"], "notes"), "mine")
        report = (await root.call("purge_session", confirm=True))["output"]
        shelter = report.partition("Moved to ")[2].partition(": ")[0]
        assert Path(shelter, "notes").read_text() == "mine"
        assert wave.status()["session"] is None


def test_it_leaves_when_its_input_closes(sandbox):
    assert sandbox.run(*WAVE, "mcp").stdout == ""


def test_the_sdk_loads_without_garbage_collection_and_is_served_with_it(sandbox):
    script = """
import gc, sys
from argparse import Namespace
from orbit.cli.wave.verbs.mcp import run
early = []
gc.callbacks.append(lambda *_: early.append("mcp" in sys.modules and not gc.get_freeze_count()))
run(Namespace(repo="."))
print(any(early), gc.isenabled(), file=sys.stderr)
"""
    assert sandbox.run(WAVE[0], "-c", script).stderr == "False True\n"
