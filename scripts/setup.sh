#!/bin/sh
# Install what a make target needs, into .venv/ and .tools/. A step reruns when its inputs change.
#   env    uv and the Python environment     rig    programs and agent CLIs for the tests
#   peers  the tools that benchmarks race    pins   rewrite requirements/ from pyproject.toml
#   older  earlier releases of the agent CLIs
set -eu
cd "$(dirname "$0")/.."

UV_VERSION=0.14.0
PYTHON=${PYTHON:-python3}
uv=.tools/uv/bin/uv

fail() {
    printf 'setup: %s\n' "$1" >&2
    exit 1
}

# once NAME FILE...: run install_NAME, unless it already ran with these files as they are.
once() {
    name=$1
    shift
    sum=$({ pwd; cat "$@"; } | cksum)
    [ "$(cat ".tools/$name.done" 2>/dev/null)" = "$sum" ] && return
    "install_$name"
    echo "$sum" > ".tools/$name.done"
}

# need COMMAND APT_PACKAGE BREW_PACKAGE: install a program, or print the command that would.
need() {
    PATH="$PATH:/usr/sbin" command -v "$1" > /dev/null && return
    if command -v brew > /dev/null; then
        brew install "$3" || fail "$1 is missing. Run: brew install $3"
        return
    fi
    sudo=
    [ "$(id -u)" = 0 ] || sudo="sudo -n"
    { $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2"; } > /dev/null ||
        fail "$1 is missing. Run: sudo apt-get install $2"
}

need_uv() {
    [ -x "$uv" ] && return
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "orbit needs Python 3.11 or later. Run: make PYTHON=/path/to/python3.11"
    "$PYTHON" -m venv .tools/uv || fail "Python cannot make environments. Run: sudo apt-get install python3-venv"
    .tools/uv/bin/pip install -q --disable-pip-version-check "uv==$UV_VERSION"
}

install_env() {
    need_uv
    "$uv" venv -q --allow-existing --python .tools/uv/bin/python .venv
    "$uv" pip sync -q --python .venv --compile-bytecode requirements/dev.txt
    "$uv" pip install -q --python .venv --no-deps --no-build-isolation -e .
}

# npm_install FOLDER LIST
npm_install() {
    need npm npm node
    mkdir -p "$1"
    xargs npm install --prefix "$1" --no-save --no-fund --no-audit --loglevel error < "$2" ||
        fail "npm failed. Run: xargs npm install --prefix $1 --no-save < $2"
}

install_agents() {
    npm_install .tools/agents requirements/agents.txt
}

# The newest tmux takes keys and options differently from Debian's, so tests run on both.
# The linters of the workflows come from the same place.
install_tmux() {
    if command -v micromamba > /dev/null; then
        verb=create
        [ -d .tools/tmux/conda-meta ] && verb=install
        micromamba $verb -q -y -r "$PWD/.tools/mamba" -p "$PWD/.tools/tmux" -c conda-forge tmux actionlint shellcheck
    else
        echo "setup: testing one tmux only. For the newest too, run: micromamba create -p .tools/tmux -c conda-forge tmux actionlint shellcheck" >&2
    fi
}

install_peers() {
    "$uv" venv -q --allow-existing --python .tools/uv/bin/python .tools/peers
    "$uv" pip install -q --python .tools/peers fast-resume==2.14.0
    echo ccusage@20.0.24 > .tools/peers/npm.txt
    npm_install .tools/peers .tools/peers/npm.txt
}

install_older() {
    npm_install .tools/older requirements/older-agents.txt
}

pin() {
    "$uv" pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml "$@"
}

mkdir -p .tools
case $1 in
env)
    [ -x .venv/bin/orbit ] || rm -f .tools/env.done
    once env requirements/dev.txt pyproject.toml
    ;;
rig)
    grep -v '^#' requirements/programs.txt | while read -r command apt brew; do
        [ "$brew" = - ] && [ "$(uname)" = Darwin ] || need "$command" "$apt" "$brew" < /dev/null
    done
    once agents requirements/agents.txt
    once tmux scripts/setup.sh
    ;;
peers)
    need rg ripgrep ripgrep
    once peers scripts/setup.sh
    ;;
older) once older requirements/older-agents.txt ;;
pins)
    need_uv
    pin -o requirements/runtime.txt
    pin --group dev -c requirements/runtime.txt -o requirements/dev.txt
    ;;
*) fail "unknown step $1" ;;
esac
