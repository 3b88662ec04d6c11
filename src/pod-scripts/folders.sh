# shellcheck shell=busybox
# What workspace.sh and done.sh share. It stands before each of them.

stop() { echo "$1" | tee "${PADDOCK_TERMINATION_LOG:-/dev/termination-log}" >&2; exit "${2:-1}"; }

# record NAME: writes its input to the run's folder. The run's tasks may have different users.
record() {
  (umask 000 && mkdir -p "$RUN_FOLDER" && rm -f "$RUN_FOLDER/$1" && cat >"$RUN_FOLDER/$1") ||
    stop "how it has ended could not be recorded; if the claim is full, raise volumeSize"
}

# pass_on TASK: leaves its values and its commit for the tasks that need it.
pass_on() {
  for file in values commit; do
    if [ -s "$STATE/$file" ]; then record "$file-$1" <"$STATE/$file"; else rm -f "$RUN_FOLDER/$file-$1"; fi
  done
}

# has_failed_before WAVE: whether a task of an earlier sync wave has failed.
has_failed_before() {
  for file in "$RUN_FOLDER"/failed-*; do
    [ -e "$file" ] && [ "${file##*-}" -lt "$1" ] && return
  done
  return 1
}

# copy FROM TO: with owners, modes, times and links, but without what belongs to the claim itself.
copy() {
  # A cache may have read-only folders, as Go's has.
  chmod -R u+w "$2" 2>/dev/null || true
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    case ${entry##*/} in lost+found | .paddock-inputs) continue ;; esac
    if [ -e "$entry" ] || [ -L "$entry" ]; then cp -af "$entry" "$2/" || return; fi
  done
}
