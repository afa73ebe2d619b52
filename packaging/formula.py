"""Print the Homebrew formula for a release.

Each pinned dependency becomes a resource. LOCK is the pins as a pylock.toml, which adds where
each source archive is and its checksum.
"""

import hashlib
import tomllib
from argparse import ArgumentParser
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"

FORMULA = """\
class OrbitAgents < Formula
  include Language::Python::Virtualenv

  desc "{description}"
  homepage "{repository}"
  url "{repository}/releases/download/{tag}/{archive}"
  sha256 "{checksum}"
  license "MIT"

  depends_on "pkgconf" => :build
  depends_on "rust" => :build
  depends_on "libyaml"
  depends_on "openssl@3"
  depends_on "python@3.13"
  depends_on "tmux"

  uses_from_macos "libffi"
{resources}
  def install
    virtualenv_install_with_resources
    generate_completions_from_executable(bin/"orbit", "completion")
  end

  test do
    assert_match version.to_s, shell_output("#{{bin}}/orbit --version")
    assert_equal "[]", shell_output("#{{bin}}/orbit --json").strip
  end
end
"""

RESOURCE = """
  resource "{name}" do
    url "{sdist[url]}"
    sha256 "{sdist[hashes][sha256]}"
  end
"""


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="the project's address on GitHub")
    parser.add_argument("tag")
    parser.add_argument("sdist", type=Path)
    parser.add_argument("lock", type=Path)
    arguments = parser.parse_args()
    packages = tomllib.loads(arguments.lock.read_text())["packages"]
    if lacking := [package["name"] for package in packages if "sdist" not in package]:
        parser.error(f"Homebrew builds from source, and there is none for {', '.join(lacking)}")
    description = tomllib.loads(PROJECT.read_text())["project"]["description"].removeprefix("A ")
    formula = FORMULA.format(
        description=description.capitalize(),
        repository=arguments.repository,
        tag=arguments.tag,
        archive=arguments.sdist.name,
        checksum=hashlib.sha256(arguments.sdist.read_bytes()).hexdigest(),
        resources="".join(RESOURCE.format(**package) for package in packages),
    )
    print(formula, end="")


if __name__ == "__main__":
    main()
