#!/usr/bin/env bash
# Installs HydraFlow outside the checkout, from a git URL and from a tarball, and runs the demo with each.
# Both are made from the last commit.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

install_and_run_demo() {
  echo "Installing from the $1"
  npm install --global --install-links --prefix "$scratch/$1" --prefer-offline --no-audit --no-fund --loglevel=error "$2"
  # The demo makes no connection, and reading certificates would double the cost of each Node that it starts.
  env -u NODE_EXTRA_CA_CERTS "$scratch/$1/bin/hydraflow" demo --once
}

install_and_run_demo repository "git+file://$root"

# That has shown that a bare clone builds, so this one borrows the checkout's packages where it has them.
git clone --quiet "$root" source
[ ! -d "$root/node_modules/vite" ] || ln -s "$root/node_modules" source/node_modules
(cd source && npm pack --loglevel=error --pack-destination "$scratch")
rm -rf source
install_and_run_demo tarball "$scratch"/hydraflow-ts-*.tgz
