# A `check_command` that notes in the file $1 when it starts and ends, and on what: the branch, the top tree, and the
# trees of the commits that it adds to the base. A train's check takes $2 seconds, so that a kill can land in it.
read -r _ branch < .git/HEAD
trees=$(git log --first-parent --format=%T -n 1 HEAD; git log --first-parent --format=%T origin/main..HEAD)
subject="${HOME##*/} ${branch##*/} $(echo $trees)"
echo "started $subject" >> "$1"
case $branch in */train) sleep "$2" ;; esac
grep -q done "issue-$ISSUE_NUMBER.txt" && echo "passed $subject" >> "$1"
