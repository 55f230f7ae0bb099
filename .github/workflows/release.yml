name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

jobs:
  # Dependencies' code runs here, so this job cannot write.
  build:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - uses: ./.github/actions/check
      - run: npm pack
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: package
          path: questline-*.tgz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write # the Action's tag, and the release
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: package
      - name: Tag the Action, and release the package
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          commit=$(scripts/tag-action.sh questline-*.tgz "action-$GITHUB_REF_NAME")
          gh auth setup-git
          git push origin "refs/tags/action-$GITHUB_REF_NAME"
          gh release create "$GITHUB_REF_NAME" questline-*.tgz --verify-tag --generate-notes \
            --notes "To use this release's Action in place of a copy: \`questline init --uses $GITHUB_REPOSITORY@$commit\`"
