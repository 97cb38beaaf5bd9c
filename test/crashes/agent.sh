# A `command` agent that costs almost nothing to start. It adds a line to the file $1 for each run.
# The reviews of all $2 issues end together, so that they make a batch.
request=$(cat)
role=${request#*'"role":"'}; role=${role%%'"'*}
number=${request#*'"number":'}; number=${number%%[!0-9]*}
[ -n "$number" ] || exit 1
echo "$number $role" >> "$1"

# Left behind on purpose: whoever started this run must end it.
sleep 600 > /dev/null 2>&1 &
sleep 0.03

case $role in
  triage) answer='"verdict":"ready","clarity_score":9,"needs_discovery":false,"reason":"Clear enough."' ;;
  plan) answer='"outcome":"plan","summary":"Add the files.","steps":["Write them."],"acceptance_criteria":["They are there."]' ;;
  review)
    tries=0
    while [ "$(sort -u "$1" | grep -c review)" -lt "$2" ] && [ $((tries += 1)) -lt 100 ]; do sleep 0.1; done
    answer='"verdict":"approve","summary":"It does what the plan says."' ;;
  implement)
    # Many files, so that a merge lasts long enough to be cut in half.
    mkdir -p "issue-$number"
    for a in 0 1 2 3; do for b in 0 1 2 3 4 5 6 7 8 9; do echo "$number" > "issue-$number/$a$b.txt"; done; done
    echo done > "issue-$number.txt"
    answer='"outcome":"done","summary":"Added the files.","title":"Finish issue '$number'"' ;;
esac
echo "{\"answer\":{$answer},\"cost_usd\":0.1}"
