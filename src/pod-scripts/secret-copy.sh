# shellcheck shell=busybox
# secret-copy.sh FROM TO MODE BUSYBOX...
# Copies a secret's file as the user of the container that reads it. It runs in that container's image, which may have no cp.
from=$1 to=$2 mode=$3
shift 3
# A later pod of an Indexed Job asks no provider.
[ -e "$from" ] || [ "${JOB_COMPLETION_INDEX:-0}" = 0 ] || exit 0
"$@" cp "$from" "$to"
"$@" chmod "$mode" "$to"
