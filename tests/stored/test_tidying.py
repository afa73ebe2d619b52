"""What orbit lets go of, and what it must leave, in the state folder."""

import os

from orbit.records import aliases, drafts
from orbit.records.drafts import Draft


def test_only_the_oldest_aliases_go_once_there_are_too_many(sandbox, monkeypatch):
    monkeypatch.setattr(aliases, "KEPT", 2)
    for day, old in enumerate("cba"):
        aliases.add(old, old.upper())
        os.utime(sandbox.home / f".local/state/orbit/aliases/{old}.json", (day, day))

    assert [aliases.follow(old) for old in "abc"] == ["A", "B", "c"]


def test_a_draft_comes_back_whole_and_once_but_not_while_it_is_on_its_way(sandbox):
    draft = Draft("codex", "/work/caf\udce9", "one\r\n二 \udcff")
    folder = sandbox.home / ".local/state/orbit/drafts"
    with drafts.held(draft):
        assert drafts.recover() is None
    (folder / "9-1.json").write_text('{"version": 2, "parts": []}')

    assert [drafts.recover(), drafts.recover()] == [draft, None]
    assert os.listdir(folder) == ["9-1.json"]
