# shellcheck shell=busybox
# workspace.sh [ACTION]...
# Readies a task's folders, before anything else works in them. RUN_FOLDER is where the tasks of this run
# leave their word and their copies.
#
#   need TASK       Fails unless that task has succeeded.
#   shared          The workspace is a claim that runs share, and each has its RUN_FOLDER beside the others'.
#   take            Removes those of other runs, whose files this task may change. Their next task then fails.
#   merge FROM TO   Adds what a need has handed on to a folder of this task.
#   mkdir MODE DIR  Makes a folder that the runtime would otherwise make as root's.
cause='which has not succeeded; see that git has every file of the run, and add the run again'
while [ $# -gt 0 ]; do
  case $1 in
    need)
      [ -e "$RUN_FOLDER/succeeded-$2" ] || stop "it needs $2, $cause"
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
