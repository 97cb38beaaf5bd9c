# A `command` agent that hands each request to the test that started the pipeline, and does as it is told.
# It is in bash since the suite starts it so often, and Node takes far longer to start.
set -e
exec 3<>"/dev/tcp/127.0.0.1/$1"
# The folder, each variable and the request end in a NUL, and one more comes before the request.
{ printf '%s\0' "$PWD"; env -0; printf '\0'; cat; printf '\0'; } >&3
read -r status <&3
cat <&3
exit "$status"
