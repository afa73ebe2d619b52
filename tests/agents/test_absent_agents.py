from orbit import processes
from orbit.config.settings import Config
from orbit.sessions.monitor import take_snapshot


def test_the_process_table_is_read_only_once_an_agent_that_needs_it_has_been_used(
    sandbox, monkeypatch
):
    reads = []
    monkeypatch.setattr(processes, "all_pids", lambda: reads.append(1) or [])

    take_snapshot(Config())
    assert not reads

    (sandbox.home / ".gemini/tmp/api").mkdir(parents=True)
    take_snapshot(Config())
    assert reads
