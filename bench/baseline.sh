#!/bin/sh
# The least that does the pipeline's job, one issue after another. Run in a repository: baseline.sh ISSUES CHECK AGENT…
set -eu
issues=$1 check=$2 repo=$PWD work=$PWD-work
shift 2

for number in $(seq "$issues"); do
  git clone --quiet "$repo" "$work"
  cd "$work"
  for role in triage plan implement review; do
    echo "{\"role\": \"$role\", \"issue\": {\"number\": $number}}" | "$@" > /dev/null
    if [ $role = implement ]; then
      git add --all
      git commit --quiet --message "Add the file"
      sh -c "$check"
    fi
  done
  sh -c "$check"
  cd "$repo"
  git pull --quiet --ff-only "$work" main
  rm -rf "$work"
done
