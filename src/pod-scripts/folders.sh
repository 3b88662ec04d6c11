# shellcheck shell=busybox
# What workspace.sh and done.sh share. It stands before each of them.

stop() { echo "$1" | tee "${PADDOCK_TERMINATION_LOG:-/dev/termination-log}" >&2; exit 1; }

# copy FROM TO: with owners, modes, times and links, but without what belongs to the claim itself.
copy() {
  # A cache may have read-only folders, as Go's has.
  chmod -R u+w "$2" 2>/dev/null || true
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    case ${entry##*/} in lost+found | .paddock-inputs) continue ;; esac
    if [ -e "$entry" ] || [ -L "$entry" ]; then cp -af "$entry" "$2/" || return; fi
  done
}
