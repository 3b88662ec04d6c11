# shellcheck shell=busybox
# done.sh [ACTION]...
# Ends a task whose steps have all had their turn. STATE is the folder of the runner, RUN_FOLDER that of the run.
#
#   hand-on FROM TO  Copies a kept folder to the run's folder, where no other run can change it.
#   stamp FOLDER     Marks a kept folder as made from this attempt's inputs.
#   succeed TASK     Lets the tasks that need this one start.
if [ -e "$STATE/failed" ]; then
  read -r code container <"$STATE/failed"
  echo "$container" >"${PADDOCK_TERMINATION_LOG:-/dev/termination-log}"
  exit "$code"
fi
# The run's tasks may have different users.
open_run_folder() { (umask 000 && mkdir -p "$RUN_FOLDER"); }
while [ $# -gt 0 ]; do
  case $1 in
    hand-on)
      to=$RUN_FOLDER/$3
      chmod -R u+w "$to" 2>/dev/null || true
      { open_run_folder && rm -rf "$to" && mkdir -m "$(stat -c %a "$2")" "$to" && copy "$2" "$to"; } ||
        stop "a kept folder could not be copied for the tasks that need it; if the claim is full, raise volumeSize"
      shift 3 ;;
    stamp)
      if [ ! -e "$STATE/unchanged" ] && [ -e "$STATE/inputs" ]; then cp "$STATE/inputs" "$2/.paddock-inputs" || true; fi
      shift 2 ;;
    succeed)
      { open_run_folder && touch "$RUN_FOLDER/succeeded-$2"; } ||
        stop "its success could not be recorded; if the claim is full, raise volumeSize"
      shift 2 ;;
    *) stop "unknown action $1" ;;
  esac
done
