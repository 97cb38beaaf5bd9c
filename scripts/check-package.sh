#!/usr/bin/env bash
# Installs HydraFlow outside the checkout, from a tarball and from a git URL, and runs the demo with each.
# Both are made from the last commit.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

install_and_run_demo() {
  local prefix="$scratch/$1"
  echo "Installing from the $1"
  npm install --global --install-links --prefix "$prefix" --no-audit --no-fund --loglevel=error "$2"
  "$prefix/bin/hydraflow" demo --once
}

git clone --quiet "$root" source
(cd source && npm pack --loglevel=error --pack-destination "$scratch")
rm -rf source

install_and_run_demo tarball "$scratch"/hydraflow-ts-*.tgz
install_and_run_demo repository "git+file://$root"
