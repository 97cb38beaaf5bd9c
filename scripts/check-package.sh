#!/usr/bin/env bash
# Installs HydraFlow outside the checkout, from a git URL and from a tarball, and runs the demo.
# Both are made from the last commit, and must give the same files.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

install() {
  echo "Installing from the $1"
  npm install --global --install-links --prefix "$scratch/$1" --prefer-offline --no-audit --no-fund --loglevel=error "$2"
  "$scratch/$1/bin/hydraflow" --version
}

# A chunk's hash depends on where the packages were during the build.
files_of() {
  (cd "$1/lib/node_modules/hydraflow-ts" && find . -name node_modules -prune -o -type f -print) |
    sed -E 's/-[A-Za-z0-9_-]{8}\.(js|css)$/.\1/' | sort
}

install repository "git+file://$root"

# That has shown that a bare clone builds, so this one borrows the checkout's packages where it has them.
git clone --quiet "$root" source
[ ! -d "$root/node_modules/vite" ] || ln -s "$root/node_modules" source/node_modules
(cd source && npm pack --loglevel=error --pack-destination "$scratch")
rm -rf source
install tarball "$scratch"/hydraflow-ts-*.tgz
diff <(files_of repository) <(files_of tarball)

# The demo makes no connection, and reading certificates would double the cost of each Node that it starts.
env -u NODE_EXTRA_CA_CERTS tarball/bin/hydraflow demo --once
