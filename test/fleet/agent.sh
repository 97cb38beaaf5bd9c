# A `command` agent that sleeps for $2 seconds. While the file $1/hold exists, an implementer waits for it to go.
request=$(cat)
role=${request#*'"role":"'}; role=${role%%'"'*}
number=${request#*'"number":'}; number=${number%%[!0-9]*}
machine=${HOME##*/}
echo "$machine $number $role" >> "$1/runs.log"
echo "Working on $machine."
sleep "$2"

case $role in
  triage) answer='"verdict":"ready","clarity_score":9,"needs_discovery":false,"reason":"Clear enough."' ;;
  plan) answer='"outcome":"plan","summary":"Add the file.","steps":["Write it."],"acceptance_criteria":["It is there."]' ;;
  review) answer='"verdict":"approve","summary":"It does what the plan says."' ;;
  implement)
    if [ -e "$1/hold" ]; then
      echo "held on $machine" > "issue-$number.txt"
      echo "$number" > "$1/held-$machine"
      while [ -e "$1/hold" ]; do sleep 0.2; done
    fi
    case $request in *"Use tabs."*) echo steered >> "issue-$number.txt" ;; esac
    echo done >> "issue-$number.txt"
    answer='"outcome":"done","summary":"Added the file.","title":"Finish issue '$number'"' ;;
esac
echo "{\"answer\":{$answer},\"cost_usd\":0.1}"
