name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      PRERELEASE: ${{ contains(github.ref_name, 'a') || contains(github.ref_name, 'b') || contains(github.ref_name, 'rc') }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make env
      - name: Build the wheel, the sdist, the checksums and the notes
        run: packaging/release.sh "$GITHUB_REF_NAME" dist
      - name: Write the Homebrew formula
        run: |
          .tools/uv/bin/uv pip compile -q --no-deps --python-version 3.13 \
            requirements/runtime.txt -o dist/pylock.toml
          .venv/bin/python packaging/formula.py "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            "$GITHUB_REF_NAME" dist/*.tar.gz dist/pylock.toml > dist/orbit-agents.rb
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          gh release create "$GITHUB_REF_NAME" --verify-tag --prerelease="$PRERELEASE"
          --notes-file dist/notes.md --generate-notes
          dist/*.whl dist/*.tar.gz dist/SHA256SUMS dist/orbit-agents.rb
      # This repository's own token cannot write to another.
      - name: Check out the tap
        id: tap
        if: vars.HOMEBREW_TAP != '' && env.PRERELEASE == 'false'
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.HOMEBREW_TAP }}
          token: ${{ secrets.HOMEBREW_TAP_TOKEN }}
          path: tap
      - name: Push the formula
        if: steps.tap.outcome == 'success'
        working-directory: tap
        run: |
          install -D -m 644 ../dist/orbit-agents.rb Formula/orbit-agents.rb
          git add Formula
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit -m "orbit-agents $GITHUB_REF_NAME"
          git push
