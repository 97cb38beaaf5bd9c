# A `command` agent, copied into each site. It keeps every request, and gives its role's usual answer unless the site
# has a script for this run, in scripts/TITLE/ROLE-N. It knows only the first release's protocol, and must stay so.
site=${0%/*}
request=$(cat)
role=${request#*'"role":"'}; role=${role%%'"'*}
number=${request#*'"number":'}; number=${number%%[!0-9]*}
title=${request#*'"title":"'}; title=${title%%'"'*}
printf '%s\n' "$request" >> "$site/requests/$number"

usage='"cost_usd":0.25,"input_tokens":900,"output_tokens":100'
case $role in
  triage) answer='"verdict":"ready","clarity_score":9,"needs_discovery":false,"reason":"Clear enough."' ;;
  research) answer='"findings":"The code is in one file."' ;;
  discover_expand) answer='"queries":["Who reads the reports?"]' ;;
  discover_check | shape_check | plan_review) answer='"passed":true' ;;
  plan) answer='"outcome":"plan","summary":"Add the file.","steps":["Write it."],"acceptance_criteria":["It is there."]' ;;
  review) answer='"verdict":"approve","summary":"It does what the plan says."' ;;
  implement)
    echo "$title" > "issue-$number.txt"
    answer='"outcome":"done","summary":"Added the file.","title":"Finish issue '$number'"' ;;
esac

if [ -d "$site/scripts/$title" ]; then
  script="$site/scripts/$title/$role-$(grep -c "\"role\":\"$role\"" "$site/requests/$number")"
  [ ! -f "$script" ] || . "$script"
fi
echo "{\"answer\":{$answer},$usage}"
