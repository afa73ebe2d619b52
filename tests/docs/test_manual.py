"""The manual's links, and its pages that come from the code."""

import json
import re
import sys

import pytest

from lab.records import session
from lab.sandbox import REPOSITORY
from orbit.config.load import load_config
from orbit.ui.keys import Keymap

DOCS = REPOSITORY / "docs"
PAGES = sorted([*REPOSITORY.glob("*.md"), *DOCS.glob("*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_names_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name}" not in readme] == []


def test_the_key_reference_is_the_key_table_and_its_example_works(sandbox):
    page = (DOCS / "keys.md").read_text()
    made = sandbox.run(sys.executable, REPOSITORY / "scripts/key_reference.py").stdout
    assert page == made, "Run: make keys"

    sandbox.write_config(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    keymap = Keymap(load_config()[0].keys)
    assert (keymap.action_for("ctrl+b", None), keymap.warnings) == ("jump", [])
    assert keymap.labels("full_screen") == ["f2"]


def test_every_key_of_a_row_is_described(sandbox):
    session(sandbox.home, "Alpha")
    (row,) = json.loads(sandbox.orbit("--json").stdout)
    page = (DOCS / "dashboard.md").read_text()
    assert [key for key in row if f"`{key}`" not in page] == []
