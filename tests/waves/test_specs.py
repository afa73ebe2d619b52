from pathlib import Path

import pytest

from lab.waves import write
from orbit.errors import OrbitError
from orbit.wave.config.load import load_wave_config
from orbit.wave.specs import catalogue

SPECS = {
    "openspec": {
        "openspec/changes/add-login/proposal.md": "## Why\n\nPeople share one account.\n",
        "openspec/changes/add-login/tasks.md": (
            "---\npaw_cli: codex\n---\n## 1. Form\n\n**Files owned:**\n- `src/login.py` (new)\n"
            "- src/routes.py - one route\n\n- [x] 1.1 Draw the form\n"
        ),
        "openspec/changes/add-login/specs/auth/spec.md": "### Requirement: Lock-out\n",
        "openspec/changes/archive/tasks.md": "- [ ] Old\n",
        "openspec/changes/only-an-idea/proposal.md": "## Why\n",
    },
    "markdown": {
        "specs/login.md": "---\npaw_status: pending\npaw_branch: 007\npaw_cli: 'codex'\n---\nGo\n",
        "specs/Rate limits.md": "---\npaw_status: pending # next\n---\n\nLimit it.\n",
        "specs/shipped.md": "---\ntitle: Auth: log in\npaw_status: done\nby: @me\n---\n",
        "specs/notes.md": "---\ntitle: not: yaml\n---\npaw_status: pending\n",
    },
    "speckit": {
        "specs/001-albums/spec.md": "People sort photos.\n",
        "specs/001-albums/checklists/ux.md": "- [ ] CHK001 Is it clear?\n",
        "specs/001-albums/tasks.md": (
            "# Tasks: Phase 9 of the plan\n\n## Phase 1: Setup\n\n- [x] T001 Make folders\n\n"
            "```\n- [ ] T099 An example\n```\n\n<!--\n- [ ] T098 Dropped\n-->\n\n"
            "## Phase 2: User Story 1 - Sort (Priority: P1) 🎯 MVP\n\n### Tests\n\n"
            "- [ ] T002 [P] [US1] Test sorting in tests/test_sort.py\n- [x] T003 [P] Done\n\n"
            "### Implementation\n\n- [ ] T004 [US1] Sort, unlike [P] tasks\n- [ ] T005 Log it\n\n"
            "## Phase 3: Polish\n\n- [ ] T006 [P] Write docs\n"
        ),
        "specs/002-done/tasks.md": "## Phase 1: Setup\n- [x] T001 All\n## Notes\n- [ ] T002 No\n",
    },
    "superpowers": {
        "docs/superpowers/plans/2027-01-01-Dark_Mode.md": (
            "# Plan\n\n### Task 1: Colours\n\n- [x] **Step 1: Test**\n- [ ] **Step 2: Paint**\n"
        ),
        "docs/superpowers/plans/finished.md": (
            "> Steps use (`- [ ]`) boxes.\n\n### Task 1: All\n\n- [x] Done\n\n"
            "````markdown\n```\n- [ ] A sample step\n```\n````\n"
        ),
        "docs/superpowers/plans/design.md": "# No tasks\n\n- [ ] An open question\n",
    },
}
AS_SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "capital ticks": lambda text: text.replace("[x]", "[X]"),
    "star bullets": lambda text: text.replace("\n- ", "\n* "),
    "no-break spaces": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
    "tabs": lambda text: text.replace(": ", ":\t").replace("\n- ", "\n-\t").replace("] ", "]\t"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "trailing spaces": lambda text: text.replace("\n", " \n"),
}


def scan(repo: Path, spec_format, files, save=str):
    for name, text in files.items():
        write(repo / name, "").write_bytes(save(text).encode())
    return catalogue.scan(str(repo), load_wave_config(str(repo)), spec_format)


def test_an_openspec_change_brings_its_documents_its_cli_and_its_files(wave):
    [unit] = scan(wave.repo, "openspec", SPECS["openspec"])
    assert (unit.branch, unit.cli) == ("spec/add-login", "codex")
    assert unit.owned_files == ("src/login.py", "src/routes.py")
    assert all(part in unit.text for part in ("share one account", "Draw the form", "Lock-out"))


def test_a_wrapped_line_of_owned_files_is_read_to_its_end(wave):
    text = "**Files owned:** `a.py` (new, and\nsmall), `b.py`\n**Read only:** `c.py`\n"
    [unit] = scan(wave.repo, "openspec", {"specs/x/tasks.md": text})
    assert unit.owned_files == ("a.py", "b.py")


def test_only_pending_markdown_specs_count(wave):
    units = scan(wave.repo, "markdown", SPECS["markdown"])
    assert [(unit.branch, unit.cli, unit.text) for unit in units] == [
        ("spec/Rate-limits", "", "Limit it."),
        ("spec/007", "codex", "Go"),
    ]


def test_text_between_two_rules_is_no_front_matter(wave):
    text = "---\n\n## 1. Form\n\n- [ ] Draw the form\n\n---\n\n## 2. Tests\n"
    [unit] = scan(wave.repo, "openspec", {"specs/x/tasks.md": text})
    assert "Draw the form" in unit.text


def test_spec_kit_splits_the_first_unfinished_phase(wave):
    parallel, rest = scan(wave.repo, "speckit", SPECS["speckit"])
    assert parallel.branch == "task/t002-test-sorting-in-tests-test-sort-py"
    assert rest.branch == "phase/001-albums-user-story-1-sort-priority-p1-mvp"
    assert [f"T00{n}" in rest.text for n in range(2, 7)] == [False, False, True, True, False]
    assert "People sort photos." in parallel.text and "CHK001" in parallel.text


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("## Phase 3.1: Polish", "3.1"),
        ("## Final Phase: Polish", "final"),
        ("### Phase N – Polish", "N"),
        ("## **Phase 2** (Polish)", "2"),
        ("## Format\n## 阶段: Polish", "2"),
    ],
)
def test_spec_kit_phases_are_read_in_each_form_that_its_versions_write(wave, heading, name):
    files = {"specs/001-a/tasks.md": f"{heading}\n- [ ] **T001** [P] Lint\n- [ ] [T002] Build\n"}
    assert [(unit.id, unit.branch) for unit in scan(wave.repo, "speckit", files)] == [
        ("001-a-T001", "task/t001-lint"),
        (f"001-a-phase-{name}", "phase/001-a-polish"),
    ]


def test_a_superpowers_plan_counts_while_a_step_of_its_own_is_open(wave):
    [unit] = scan(wave.repo, "superpowers", SPECS["superpowers"])
    assert unit.branch == "plan/2027-01-01-dark-mode"


@pytest.mark.parametrize("spec_format", SPECS)
def test_files_as_people_save_them_give_the_same_agents(wave, spec_format):
    def read(save):
        units = scan(wave.repo, spec_format, SPECS[spec_format], save)
        return [(u.id, u.branch, u.cli, u.owned_files, len(u.text.split())) for u in units]

    clean = read(str)
    assert {name: read(save) for name, save in AS_SAVED.items()} == dict.fromkeys(AS_SAVED, clean)


def test_specs_are_chosen_by_id_feature_or_number(wave):
    tasks = "## Phase 1: Setup\n- [ ] T001 [P] Lint\n- [ ] T002 Build\n"
    features = ("001-a", "002-b", "002-c")
    units = scan(wave.repo, "speckit", {f"specs/{name}/tasks.md": tasks for name in features})
    assert len({unit.branch for unit in units}) == 6

    def ids(*names):
        return [unit.id for unit in catalogue.select(units, names)]

    assert ids("002-b-T001") == ["002-b-T001"]
    assert ids("001", "001-a") == ["001-a-T001", "001-a-phase-1"]
    with pytest.raises(OrbitError, match="002-b or 002-c"):
        ids("002")
    with pytest.raises(OrbitError, match="choose from 001-a-T001"):
        ids("00")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("---\npaw_status: pending\n---\n".encode("utf-16"), "not UTF-8"),
        (b"---\npaw_status: [pending\n---\n", "not valid YAML"),
        (b"---\npaw_status:pending\n---\n", "must have a line"),
        (b"x" * (1 << 21), "over 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_spec_that_cannot_be_read_is_named(wave, data, cause):
    write(wave.repo / "specs/a.md", "").write_bytes(data)
    with pytest.raises(OrbitError, match=f"a.md.*{cause}.*$"):
        scan(wave.repo, "markdown", {})


def test_a_link_cannot_put_a_file_from_elsewhere_in_a_prompt(wave):
    write(wave.repo / "specs/a/tasks.md", "- [ ] Work\n")
    (wave.repo / "specs/a/proposal.md").symlink_to(wave.sandbox.home / ".gitconfig")
    with pytest.raises(OrbitError, match="leaves the specs folder"):
        scan(wave.repo, "openspec", {})


def test_the_format_is_never_guessed(wave):
    with pytest.raises(OrbitError, match="--specs-format"):
        scan(wave.repo, None, SPECS["markdown"])
