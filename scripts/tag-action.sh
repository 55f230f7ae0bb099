#!/usr/bin/env bash
# tag-action.sh TARBALL TAG: tags a commit whose whole tree is the package's Action, and prints that commit.
# It is on no branch, so that built files stay out of the history.
set -euo pipefail
tarball=$1 tag=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

tar -xzf "$tarball" -C "$scratch"
action=$scratch/package/dist/action
test -f "$action/action.yml"
cp "$scratch/package/LICENSE" "$action"

export GIT_INDEX_FILE=$scratch/index
git --work-tree "$action" add --all --force
commit=$(git commit-tree "$(git write-tree)" -m "Build the Action from $(git rev-parse HEAD)")
git tag "$tag" "$commit"
echo "$commit"
