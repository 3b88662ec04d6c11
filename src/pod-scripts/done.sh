# shellcheck shell=busybox
# done.sh [ACTION]...
# Ends a task whose steps have all had their turn. STATE is the folder of the runner, RUN_FOLDER that of the run.
#
#   flow TASK WAVE   Comes first, in an Indexed Job. JOB_COMPLETION_INDEX is an INDEX of core/containers.ts.
#   hand-on FROM TO  Copies a kept folder to the run's folder, where no other run can change it.
#   stamp FOLDER     Marks a kept folder as made from this attempt's inputs.
#   succeed TASK     Lets the tasks that need this one start.
#   verdict          Fails the Job, with FLOW_EXIT.runFailed, if a task of an earlier wave has failed.
task='' index=0
if [ "${1-}" = flow ]; then task=$2 wave=$3 index=$JOB_COMPLETION_INDEX; shift 3; fi
if [ -e "$STATE/failed" ]; then
  read -r code container <"$STATE/failed"
  if [ -n "$task" ]; then
    pass_on "$task"
    echo failed | record "outcome-$task"
    [ "$code" != 79 ] || code=1
  fi
  echo "$container" >"${PADDOCK_TERMINATION_LOG:-/dev/termination-log}"
  exit "$code"
fi
if [ "$index" -gt 1 ]; then
  rm -f "$RUN_FOLDER/succeeded-$task"
  echo failed | record "outcome-$task"
  record "failed-$task-$wave" </dev/null
  exit
fi
while [ $# -gt 0 ]; do
  case $1 in
    hand-on)
      to=$RUN_FOLDER/$3
      chmod -R u+w "$to" 2>/dev/null || true
      { (umask 000 && mkdir -p "$RUN_FOLDER") && rm -rf "$to" && mkdir -m "$(stat -c %a "$2")" "$to" && copy "$2" "$to"; } ||
        stop "a kept folder could not be copied for the tasks that need it; if the claim is full, raise volumeSize"
      shift 3 ;;
    stamp)
      if [ ! -e "$STATE/unchanged" ] && [ -e "$STATE/inputs" ]; then
        # The digest is last, so a stamp that is cut short matches nothing.
        { { [ ! -e "$STATE/values" ] || cat "$STATE/values"; } && cat "$STATE/inputs"; } >"$2/.paddock-inputs" || true
      fi
      shift 2 ;;
    succeed)
      [ "$index" != 0 ] || pass_on "$2"
      record "succeeded-$2" </dev/null
      shift 2 ;;
    verdict) if has_failed_before "$wave"; then stop 'an earlier task has failed, and with it the run' 79; fi; shift ;;
    *) stop "unknown action $1" ;;
  esac
done
