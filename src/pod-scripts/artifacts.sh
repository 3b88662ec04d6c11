# shellcheck shell=busybox
# artifacts.sh WORKSPACE TARGET [RCLONE_FLAG]...
# Uploads the files that the lines of $PATHS name, and that no line of $EXCLUDED does. Each is a path from the workspace,
# in which * stays within a name and **/ stands for any folders or none. A folder stands for all that is in it.
# A path that matches no file ends it with $NO_MATCH_EXIT after the upload, if that is set. Where the file $SKIPPED_FILE
# exists, the steps were skipped and have made nothing, so no path has to match.
#
# It walks the folders itself, since rclone's filters give meaning to more characters and tell neither which of them
# matched nor which links they passed. Beside rclone it runs no program, since the image may have none.

newline=$'\n'

# Sets pattern, in which only * is special to the shell.
escape() {
  pattern=${1//\\/\\\\}
  pattern=${pattern//\[/\\[}
  pattern=${pattern//\?/\\?}
}

# matches PATH/ PATTERN/
matches() {
  [ "$2" ] || return 0
  [ "$1" ] || return 1
  # shellcheck disable=SC2254 # It is a pattern.
  case $2 in
    '**/'*) matches "$1" "${2#*/}" || matches "${1#*/}" "$2" ;;
    *) case ${1%%/*} in ${2%%/*}) matches "${1#*/}" "${2#*/}" ;; *) return 1 ;; esac ;;
  esac
}

is_excluded() {
  local rest=$exclusions
  while [ "$rest" ]; do
    ! matches "${1#./}/" "${rest%%"$newline"*}" || return 0
    rest=${rest#*"$newline"}
  done
  return 1
}

refuse() {
  printf 'cannot upload %s: %s\n' "${1#./}" "$2" >&2
  incomplete=1
}

# visit PATH PATTERN/: prints the files that the rest of a pattern names, from a path that has matched its start.
visit() {
  local rest=$2 child
  [ -d "$1" ] || [ ! "$rest" ] || return 0
  if [ "$1" != . ] && is_excluded "$1"; then return 0; fi
  if [ -L "$1" ]; then
    [ "$1" = "$last_link" ] || printf 'passed over the link %s\n' "${1#./}" >&2
    last_link=$1
  elif [ -f "$1" ]; then
    matched=1
    case $1 in *"$newline"* | *$'\r') refuse "$1" 'its name has a line break' ;; *) printf '%s\n' "${1#./}" ;; esac
  elif [ -d "$1" ]; then
    [ -r "$1" ] && [ -x "$1" ] || { refuse "$1" "the task's user may not read it" && return; }
    local name=${rest%%/*} any=
    if [ "$name" = '**' ]; then any=$rest rest=${rest#*/} && name=${rest%%/*}; fi
    for child in "$1"/* "$1"/.[!.]* "$1"/..?*; do
      [ -e "$child" ] || [ -L "$child" ] || continue
      # shellcheck disable=SC2254 # It is a pattern.
      case ${child##*/} in ${name:-*}) visit "$child" "${rest#*/}" ;; esac
      [ ! "$any" ] || [ ! "$name" ] || visit "$child" "$any"
    done
  fi
  return 0
}

# Prints the files, and gives the code to end with.
list() {
  local path missing='' exclusions=''
  incomplete=
  while IFS= read -r path; do
    escape "$path"
    [ ! "$path" ] || exclusions=$exclusions$pattern/$newline
  done <<END
$EXCLUDED
END
  while IFS= read -r path; do
    matched=
    escape "$path"
    visit . "$pattern/"
    [ "$matched" ] || { missing=1 && printf 'no file matches %s\n' "$path" >&2; }
  done <<END
$PATHS
END
  [ ! "$incomplete" ] || return 1
  [ "$missing" ] && [ "$NO_MATCH_EXIT" ] && [ ! -e "$SKIPPED_FILE" ] || return 0
  echo 'mend the path, or set artifacts.optional: true' >&2
  return "$NO_MATCH_EXIT"
}

cd "$1" || exit
code=0
files=$(list) || code=$?
# With this encoding, rclone takes each name as it is.
[ ! "$files" ] || printf '%s\n' "$files" | rclone copy --files-from-raw=- --local-encoding=Slash,Ctl,Del,Dot "$@" || exit
exit "$code"
