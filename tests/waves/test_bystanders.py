"""A worktree is not removed from under a session that is none of the wave's."""

from pathlib import Path

from lab import standin


def test_remove_and_purge_name_a_session_that_runs_in_the_worktree(sandbox, wave):
    sandbox.write_config(standin.config())
    wave.run("start", "--branches", "a,ab", "--cli", "claude", "--detach")
    trees = {name: Path(agent["worktree_path"]) for name, agent in wave.agents().items()}
    (inside := trees["ab"] / "pkg").mkdir()
    other = sandbox.orbit("new", "claude", "--dir", inside, "--detach").stdout.strip()
    panes = wave.tmux("list-panes", "-a", "-F", "#D")

    for words in (("remove", "ab"), ("remove", "ab", "--force"), ("purge", "--force")):
        assert other in wave.refused(*words)
    assert inside.is_dir() and wave.tmux("list-panes", "-a", "-F", "#D") == panes

    wave.run("remove", "a")
    sandbox.orbit("kill", other)
    wave.run("purge", "--force")
    assert not any(tree.exists() for tree in trees.values())
