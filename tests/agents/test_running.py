import subprocess
import sys

from orbit.agents import running

FORKING = "import os, sys; child = os.fork(); child and print(child, flush=True); sys.stdin.read()"


def test_a_fork_passes_for_the_agent_only_once_it_is_too_old_to_be_a_command(sandbox, monkeypatch):
    command = [sys.executable, "-c", FORKING, str(sandbox.root)]
    finder = running.Finder(lambda arguments: arguments[-2:] == command[-2:])
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        child = int(agent.stdout.readline())

        monkeypatch.setattr(running, "BEFORE_EXEC", 3600)
        assert [each.pid for each in finder.instances()] == [agent.pid]
        monkeypatch.setattr(running, "BEFORE_EXEC", -3600)
        assert [each.pid for each in finder.instances()] == [child]
