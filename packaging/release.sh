#!/bin/sh
# release.sh TAG FOLDER: build a release's wheel, sdist, checksums and notes. Needs `make env`.
set -eu
cd "$(dirname "$0")/.."
tag=$1
folder=$2

# An installed orbit refuses a build whose version is not its tag's.
version=$(.venv/bin/python -m hatchling version)
if [ "$tag" != "v$version" ]; then
    echo "release: the tag is $tag, but src/orbit/__init__.py says $version" >&2
    exit 1
fi

.venv/bin/python -m hatchling build -d "$folder"
awk -v version="$version" '/^## / { inside = ($2 == version); next } inside' CHANGELOG.md > "$folder/notes.md"
cd "$folder"
shasum -a 256 -- *.whl *.tar.gz > SHA256SUMS
