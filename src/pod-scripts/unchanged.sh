# shellcheck shell=busybox
# unchanged.sh PATH...
# `skipIfUnchanged`. STAMPS has a line for each kept folder's stamp. A stamp is from the task's last success: it holds
# the values at its end, and then the digest of DEFINITION, the paths and the values at its start. STATE is the folder
# of the runner.
# A later pod of an Indexed Job only records how the task has ended.
[ "${JOB_COMPLETION_INDEX:-0}" = 0 ] || exit 0
IFS=$'\n'
set -f
is_same=1
if find -L "$@" -type f ! -name .paddock-inputs -exec sha256sum {} + >"$STATE/inputs.list"; then
  { echo "$DEFINITION"; sort "$STATE/inputs.list"; [ ! -e "$STATE/values" ] || sort "$STATE/values"; } |
    sha256sum >"$STATE/inputs"
  for stamp in $STAMPS; do tail -n 1 "$stamp" 2>/dev/null | cmp -s "$STATE/inputs" - || is_same=''; done
else
  is_same=''
  echo 'a file of skipIfUnchanged cannot be read, so the steps run'
fi
# The stamps go before a step runs, and `done` writes them, so an attempt that fails or is stopped leaves none.
if [ -z "$is_same" ]; then
  for stamp in $STAMPS; do rm -f "$stamp"; done
  exit
fi
echo 'the files and the task are as at its last success, so the steps are skipped'
rm -f "$STATE/values"
sed '$d' "$stamp" >"$STATE/values"
touch "$STATE/unchanged"
echo unchanged >"${PADDOCK_TERMINATION_LOG:-/dev/termination-log}"
