"""A purge can be killed at any point. Running it again finishes it, and no work is lost."""

import random
import signal
import sys
from pathlib import Path

import pytest

from lab.brokers import BareWave
from lab.waves import Wave, write
from orbit.git import guards, worktrees
from orbit.records.waves import Member

# Kills itself just before the Nth thing that it does to a file or a repository.
DOOMED_PURGE = """
import os, signal, sys
from orbit.cli.wave.main import run
from orbit.wave.launch import closing
STEPS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "subprocess.Popen"}
left = int(sys.argv[1])
def count(event, _):
    global left
    if event in STEPS and not (left := left - 1):
        os.kill(os.getpid(), signal.SIGKILL)
stop = closing.stop
closing.stop = lambda *given: (stop(*given), sys.addaudithook(count))
sys.exit(run(["purge", "--force"]))
"""


class Workshop(Wave):
    """A stopped wave whose worktree holds one of each kind of work."""

    def fill(self, bare):
        self.commit(".gitignore", ".env\nbuild/\n.git-paw/\n")
        self.commit("a.txt")
        write(self.repo / ".env", "KEY=1")
        checkout = worktrees.create(str(self.repo), f"{self.repo}-feat-a", "feat/a")
        worktrees.copy_ignored(str(self.repo), checkout, [".env"])
        guards.install(checkout, None)
        member = Member("feat-a", "feat/a", checkout.top, "claude", branch_created=True)
        bare.save(bare.receipt.with_member(member))

        tree, library = Path(checkout.top), self.sandbox.project("library")
        self.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib", cwd=tree)
        self.commit("b.txt", "on the branch", cwd=tree)
        self.commit("c.txt", "in the submodule", cwd=tree / "lib")
        self.git("switch", "-q", "--detach", cwd=tree)
        self.commit("d.txt", "on no branch", cwd=tree)
        self.git("switch", "-q", "feat/a", cwd=tree)
        write(tree / "a.txt", "only staged")
        self.git("add", "a.txt", cwd=tree)
        for name in ("a.txt", "new/e.txt", ".env", "lib/f.txt", "build/g.o"):
            write(tree / name, f"loose in {name}")

    def purge_until(self, step):
        done = self.sandbox.run(
            sys.executable, "-c", DOOMED_PURGE, step, cwd=self.repo, check=False
        )
        assert done.returncode in (0, -signal.SIGKILL), done.stderr
        return done.returncode == 0

    def check_that_only_the_work_is_left(self):
        def in_history(*place):
            return self.git(*place, "log", "--all", "--patch", "-m", cwd=self.sandbox.home)

        history = in_history("-C", self.repo)
        for text in ("on the branch", "on no branch", "only staged", "loose in a.txt", "in new/e"):
            assert text in history
        # A save of half a worktree would delete files when it was applied.
        assert "a/.gitignore\ndeleted" not in history and "/a.txt\ndeleted" not in history
        shelter = self.sandbox.home / ".local/state/orbit/saved"
        assert [path.read_text() for path in shelter.rglob(".env")] == ["loose in .env"]
        assert [path.read_text() for path in shelter.rglob("f.txt")] == ["loose in lib/f.txt"]
        [submodule] = [path.parent for path in shelter.rglob("objects")]
        assert "in the submodule" in in_history("--git-dir", submodule)
        assert [path.name for path in self.repo.parent.iterdir()] == ["shop"]
        assert self.git("worktree", "list").count("\n") == 0
        assert "includeIf" not in (self.repo / ".git/config").read_text()
        assert self.status() == {"session": None}


def workshop(sandbox):
    bare = BareWave(sandbox)
    wave = Workshop(sandbox, bare.repo)
    wave.fill(bare)
    return wave


@pytest.mark.parametrize("seed", range(2))
def test_a_purge_that_is_killed_again_and_again_loses_nothing(sandbox, seed):
    wave, chance, kills = workshop(sandbox), random.Random(seed), 0
    # Each run gets further, as it has first to do again what the last one left unfinished.
    while not wave.purge_until(chance.randint(1, 15) + 8 * kills):
        kills += 1
    assert kills >= 3
    wave.check_that_only_the_work_is_left()
