from pathlib import Path

import pytest

from lab.sandbox import ORBIT
from orbit.model import State, Status
from orbit.wave.broker import messages
from orbit.wave.config.settings import Correction
from orbit.wave.loop.judge import Judge, Sight

WORKING = Sight("working", Status(State.WORKING))
VERIFIED = Sight("verified", Status(State.FINISHED))


def blocked(reason, text):
    return Sight("working", Status(State.NEEDS_ATTENTION, reason=reason, waiting_for=text))


def kinds(judge, sight, now=0):
    return [escalation.kind for escalation in judge.escalate({"feat-a": sight}, now)]


def test_a_permission_prompt_is_raised_again_only_after_five_minutes():
    judge, asking = Judge(Correction()), blocked("permission", "rm -r build")
    assert [kinds(judge, asking, now) for now in (0, 299, 300)] == [
        ["permission"],
        [],
        ["permission"],
    ]
    assert kinds(judge, blocked("permission", "make"), 301) == ["permission"]


@pytest.mark.parametrize(
    ("error", "kind", "outcome"),
    [
        ("API Error: 429 rate_limit_error", "cli-unavailable", "escalated-for-review"),
        ("Not logged in · Please run /login", "cli-unavailable", "escalated-for-review"),
        ("API Error: 500", "turn-failed", "completed"),
    ],
)
def test_a_run_whose_cli_was_unavailable_is_left_for_review(error, kind, outcome):
    judge = Judge(Correction())
    assert [kinds(judge, blocked("error", error), now) for now in (0, 900)] == [[kind], []]
    assert judge.conclude({"feat-a": VERIFIED}, "absent", ["merged"], 0, 901) == outcome


def test_mail_that_an_idle_agent_never_gets_is_raised_once():
    judge, waiting = Judge(Correction()), Sight("idle", Status(State.FINISHED), owed=True)
    assert [kinds(judge, waiting, now) for now in (0, 59, 60, 900)] == [[], [], ["undelivered"], []]


def test_failed_gates_are_counted_until_a_pass():
    rules = Correction(True, max_cycles=3, escalate_after_cycles=2, on_exhausted="abandon")
    judge = Judge(rules)

    def after(message):
        judge.hear(message)
        return kinds(judge, WORKING)

    failure = messages.feedback("feat-a", ["2 tests fail"], gate="testing")
    warning = messages.feedback("feat-a", [f"{messages.DETECTOR_TAG} forward conflict"])
    story = [failure, warning, messages.verified("feat-a", None), failure, failure, failure]
    assert list(map(after, story)) == [[], [], [], [], ["slow-to-converge"], ["exhausted"]]
    assert judge.furthest("feat-a") == "abandoned"
    assert judge.all_finished({"feat-a": WORKING})
    assert judge.conclude({"feat-a": WORKING}, "absent", ["merged"], 0, 0) == "escalated-for-review"


@pytest.mark.parametrize(
    ("sight", "orchestrator", "merges", "seconds", "outcome"),
    [
        (VERIFIED, "absent", ["not merged"], 20, "escalated-for-review"),
        (VERIFIED, "working", ["uncommitted work"], 300, "escalated-for-review"),
        (Sight(exited=True), "absent", None, 20, "stuck"),
        (blocked("permission", "make"), "absent", None, 1500, "heartbeat"),
    ],
)
def test_a_wave_that_looks_over_is_given_time(sight, orchestrator, merges, seconds, outcome):
    judge = Judge(Correction())
    moments = (0, seconds - 1, seconds)
    found = [judge.conclude({"feat-a": sight}, orchestrator, merges, now, now) for now in moments]
    assert found == [None, None, outcome]


def test_the_loop_takes_gits_word_over_the_orchestrators_and_ends_with_its_wave(wave):
    def drive(*words):
        loop = wave.sandbox.terminal(ORBIT, "wave", "start", "--unattended", *words, cwd=wave.repo)
        loop.wait_for("Driving paw-api")
        return loop

    loop = drive("--branches", "feat/a")
    wave.commit("a.py", cwd=Path(wave.agents()["feat/a"]["worktree_path"]))
    wave.sweep("verified", "feat-a", "Fine")
    wave.sweep("status-publish", "--phase", "summary", "Everything is merged")
    loop.wait_for("Outcome: escalated-for-review", "verified  not merged")
    assert wave.status()["status"] == "active"
    assert "Drive loop: not running" in (wave.repo / ".git-paw/AGENTS.local.md").read_text()

    wave.sweep("status-publish", "--phase", "merging", "Not yet, after all")
    loop = drive()
    wave.run("purge", "--force")
    loop.wait_for("Outcome: session-torn-down")
    assert not (wave.repo / ".git-paw").exists()
