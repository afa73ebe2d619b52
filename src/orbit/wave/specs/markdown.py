"""Plain Markdown: each file whose front matter says `paw_status: pending`."""

from collections.abc import Iterator

from orbit.wave.specs import documents
from orbit.wave.specs.documents import Unit

FOLDERS = ("specs",)


def units(folder: str, prefix: str) -> Iterator[Unit]:
    for path in documents.markdown_files(folder):
        document = documents.read(path, folder)
        if document.setting("paw_status").lower() == "pending":
            name = document.setting("paw_branch") or "-".join(documents.stem(path).split())
            cli = document.setting("paw_cli")
            yield Unit(name, prefix + name, document.body, path, cli, (), documents.stem(path))
