# shellcheck shell=busybox
# workspace.sh [ACTION]...
# Readies a task's folders, before anything else works in them. RUN_FOLDER is where the tasks of this run
# leave their word and their copies.
#
#   flow TASK WAVE WHEN  In an Indexed Job. Skips the task as WHEN says, and ends a later pod whose index is not its outcome.
#   skip TASK       Skips the task if its `if` has said so.
#   need TASK       Fails unless that task has succeeded, or has ended where this task may follow a failure.
#   shared          The workspace is a claim that runs share, and each has its RUN_FOLDER beside the others'.
#   take            Removes those of other runs, whose files this task may change. Their next task then fails.
#   merge FROM TO   Adds what a need has handed on to a folder of this task.
#   mkdir MODE DIR  Makes a folder that the runtime would otherwise make as root's.

outcome_of() { cat "$RUN_FOLDER/outcome-$1" 2>/dev/null || if [ -e "$RUN_FOLDER/succeeded-$1" ]; then echo succeeded; fi; }

# The code is FLOW_EXIT.nextIndex of core/containers.ts.
skip() {
  pass_on "$task"
  echo skipped | record "outcome-$task"
  stop "skipped, since $1" 78
}

# Writes the values of all needs to the runner's folder, and prints what they disagree on.
merge_values() {
  set --
  for need in $needs; do [ ! -s "$RUN_FOLDER/values-$need" ] || set -- "$@" "$RUN_FOLDER/values-$need"; done
  [ $# -eq 0 ] || awk '{
    name = $0; sub(/=.*/, "", name); need = FILENAME; sub(/.*\/values-/, "", need)
    if (!(name in line)) { line[name] = $0; from[name] = need; print >(ENVIRON["STATE"] "/values") }
    else if (line[name] != $0 && !clashes++) print "its needs " from[name] " and " need " give " name " different values"
  }' "$@"
}

task='' when=success needs='' ended='' after_failure=''
cause='which has not succeeded; see that git has every file of the run, and add the run again'
while [ $# -gt 0 ]; do
  case $1 in
    flow)
      task=$2 when=$4
      case ${JOB_COMPLETION_INDEX-}:$(outcome_of "$task") in
        0:*) rm -f "$RUN_FOLDER/outcome-$task" "$RUN_FOLDER/succeeded-$task" "$RUN_FOLDER/failed-$task-$3" ;;
        1:skipped | 2:failed | 3:*) exit 0 ;;
        *) stop 'this index stands for another outcome' 78 ;;
      esac
      if has_failed_before "$3"; then after_failure=1; fi
      shift 4 ;;
    skip) if [ -e "$STATE/skip" ]; then task=$2; skip 'its if is false'; fi; exit 0 ;;
    need)
      outcome=$(outcome_of "$2")
      [ -e "$RUN_FOLDER/succeeded-$2" ] || [ "$outcome$after_failure" = failed1 ] || stop "it needs $2, $cause"
      needs="$needs $2" ended="$ended $2=$outcome"
      shift 2 ;;
    shared)
      cause='which has not succeeded, or another run has used the workspace claim since; give each run its own subPath'
      shift ;;
    take)
      for other in "${RUN_FOLDER%/*}"/*; do
        [ "$other" != "$RUN_FOLDER" ] || continue
        rm -f "$other"/succeeded-*
        # Another user's copies may have to stay.
        { chmod -R u+w "$other" || true; rm -rf "$other"; } 2>/dev/null || true
      done
      shift ;;
    merge)
      # The stamp was for the files as they were.
      rm -f "$3/.paddock-inputs"
      copy "$RUN_FOLDER/$2" "$3" || stop "what its needs keep could not be copied; if the claim is full, raise volumeSize"
      shift 3 ;;
    mkdir) [ -e "$3" ] || mkdir -m "$2" "$3" || true; shift 3 ;;
    *) stop "unknown action $1" ;;
  esac
done
clash=''
if [ -n "$needs" ]; then
  clash=$(merge_values)
  echo "${ended# }" >"$STATE/needs"
  # Needs with different checkouts give no commit.
  commits=$(for need in $needs; do cat "$RUN_FOLDER/commit-$need" 2>/dev/null || true; done | sort -u)
  case $commits in '' | *[!0-9a-f]*) ;; *) echo "$commits" >"$STATE/commit" ;; esac
fi
case $when:$after_failure in
  success:1) skip 'an earlier task has failed' ;;
  failure:) skip 'no earlier task has failed' ;;
esac
[ -z "$task" ] || pass_on "$task"
[ -z "$clash" ] || stop "$clash; set it in one of them only"
