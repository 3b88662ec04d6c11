# shellcheck shell=busybox disable=SC3001,SC3045 # BusyBox has process substitution and read -d.
# runner.sh CONTAINER [OPTION]... -- PROGRAM [ARGUMENT]...
# Starts a step, in the copy of BusyBox that lies beside this script. The step inherits every variable that the
# container was given, so the runner's own start with paddock_.
#
#   once              Does nothing in a later pod of an Indexed Job, which only records how the task has ended.
#   values            Gives the program the values so far, and takes those that it appends to $PADDOCK_ENV.
#   condition         The program is the task's `if`. Its exit code 1 is no failure, and tells the container `skip`.
#   when=WHEN         success, failure or always. A failure is then recorded, and `done` reports it.
#   skippable         Does nothing where `unchanged` has found the inputs unchanged.
#   shell             PROGRAM is a shell, and gets pipefail.
#   script            PROGRAM is the text of a script.
#   expand=NAME=TEXT  Sets a variable, with $OTHER filled in.
#   env=NAME=FILE     Sets a variable from a file.
#   preload=LIBRARY   LD_PRELOAD, for the program alone.
#   mask=SOURCE       Hides the value of a variable, or the text of a file, in the output.
#   save=FILE         Writes the output to a file, which must not stay empty.
#   trust-git         Lets an old git use a checkout that another user owns.
#   exec              Becomes the program, and watches nothing. For a service.
paddock_tools=${0%/*} paddock_state=${0%/*}-state paddock_name=$1
paddock_when='' paddock_masks='' paddock_shell='' paddock_script='' paddock_save='' paddock_preload='' paddock_exec=''
paddock_values='' paddock_given='' paddock_condition=''
paddock_busybox="$paddock_tools/ld --library-path $paddock_tools $paddock_tools/busybox"

bb() { $paddock_busybox "$@"; }
say() { echo "$1" >"${PADDOCK_TERMINATION_LOG:-/dev/termination-log}"; }
skip() { say skipped; exit 0; }

expanded() {
  # shellcheck disable=SC2016
  bb awk 'BEGIN {
    for (text = ARGV[1]; match(text, /[$]([A-Za-z_][A-Za-z0-9_]*|[{(][A-Za-z_][A-Za-z0-9_]*[)}])/); text = rest) {
      before = substr(text, 1, RSTART - 1); name = substr(text, RSTART, RLENGTH); rest = substr(text, RSTART + RLENGTH)
      gsub(/[^A-Za-z0-9_]/, "", name)
      printf "%s%s", before, ENVIRON[name]
    }
    printf "%s", text
  }' "$1"
}

# values FILE...: the last line for each name. It never prints a line that it refuses, which may hold a secret.
values() {
  # shellcheck disable=SC2016
  paddock_masks=$paddock_masks bb awk '
    function refuse(why) { print "PADDOCK_ENV: " why >"/dev/stderr"; refused = 1; exit 1 }
    $0 == "" { next }
    !/^[A-Za-z_][A-Za-z0-9_]*=/ { refuse("line " FNR " is not NAME=value; a value cannot have several lines") }
    { name = $0; sub(/=.*/, "", name); size += length($0) - length(line[name]); line[name] = $0 }
    toupper(name) ~ /^(PADDOCK_.*|JOB_COMPLETION_INDEX|(HTTPS?|NO)_PROXY)$/ { refuse("only Paddock sets " name "; choose another name") }
    index("\n" ENVIRON["paddock_masks"], "\n" name "\n") { refuse(name " is a secret of this step; choose another name") }
    size > 65536 { refuse("the values are over 64 KiB; put large ones into a file in /workspace") }
    END { if (!refused) for (name in line) print line[name] }' "$@"
}

# Values go to env as arguments, so that they are never code, and cannot change this script.
# This shell has dropped names such as a.b, so they are taken from what the container began with.
become() {
  paddock_count=$#
  while IFS='' read -r paddock_entry; do set -- "$paddock_entry" "$@"; done <"${paddock_given:-/dev/null}"
  while IFS='' read -r -d '' paddock_entry; do
    case ${paddock_entry%%=*} in *[!A-Za-z0-9_]* | [0-9]*) set -- "$paddock_entry" "$@" ;; esac
  done <"/proc/$$/environ"
  if [ $# -eq "$paddock_count" ]; then
    [ -z "$paddock_preload" ] || export LD_PRELOAD="$paddock_preload"
    exec "$@"
  fi
  # shellcheck disable=SC2086
  exec $paddock_busybox env -- ${paddock_preload:+"LD_PRELOAD=$paddock_preload"} "$@"
}

# awk holds a whole line in memory. So the stream is cut, with a mark, at least every 64 KiB.
pieces() {
  exec 2>/dev/null
  while bb dd bs=8192 count=8 && printf '\036end of piece\036\n'; do :; done
}

# shellcheck disable=SC2086
mask() {
  export paddock_masks
  paddock_preload=''
  become $paddock_busybox awk -f <(become $paddock_busybox awk -v shortcut=1 -f "$paddock_tools/mask") \
    -f "$paddock_tools/mask" < <(pieces <"$1" 4>&- 5>&-)
}

# The two files are those of cgroup v2 and v1.
count_kills() {
  paddock_kills=0
  for paddock_file in "${PADDOCK_CGROUP:-/sys/fs/cgroup}/memory.events" "${PADDOCK_CGROUP:-/sys/fs/cgroup}/memory/memory.oom_control"; do
    [ -r "$paddock_file" ] || continue
    while read -r paddock_key paddock_value; do
      [ "$paddock_key" != oom_kill ] || paddock_kills=$paddock_value
    done <"$paddock_file"
  done
}

# Git before 2.38 takes safe.directory from a file alone.
trust_git() {
  case $(git version 2>/dev/null) in 'git version 2.'[12][0-9].* | 'git version 2.3'[0-7].*) ;; *) return ;; esac
  git config --global --replace-all safe.directory '*' '^\*$' 2>/dev/null && return
  # The home is not writable.
  export XDG_CONFIG_HOME="$paddock_state/$paddock_name.config"
  bb mkdir -p "$XDG_CONFIG_HOME/git" && printf '[safe]\ndirectory = *\n' >"$XDG_CONFIG_HOME/git/config"
}

# The runtime gives / to a user that the image does not know.
case ${HOME:-/} in / | /nonexistent) [ -w "${HOME:-/}" ] || export HOME=/tmp ;; esac

while shift && [ "$1" != -- ]; do
  paddock_value=${1#*=}
  case $1 in
    once) [ "$JOB_COMPLETION_INDEX" = 0 ] || skip ;;
    values) paddock_values=$paddock_state/$paddock_name.values ;;
    condition) paddock_condition=1 ;;
    when=success) paddock_when=1; [ ! -e "$paddock_state/failed" ] || skip ;;
    when=failure) paddock_when=1; [ -e "$paddock_state/failed" ] || skip ;;
    when=always) paddock_when=1 ;;
    skippable) [ ! -e "$paddock_state/unchanged" ] || skip ;;
    shell) paddock_shell=1 ;;
    script) paddock_script=1 ;;
    exec) paddock_exec=1 ;;
    trust-git) trust_git ;;
    preload=*) paddock_preload=$paddock_value ;;
    save=*) paddock_save=$paddock_value ;;
    env=*) paddock_text=$(bb cat "${paddock_value#*=}") || exit; export "${paddock_value%%=*}=$paddock_text" ;;
    expand=LD_PRELOAD=*) paddock_preload=$(expanded "${paddock_value#*=}") || exit ;;
    expand=*) paddock_text=$(expanded "${paddock_value#*=}") || exit; export "${paddock_value%%=*}=$paddock_text" ;;
    mask=*) paddock_masks=$paddock_masks$paddock_value$'\n' ;;
  esac
done
shift

if [ -n "$paddock_values" ]; then
  : >"$paddock_values" && : >"$paddock_values.new" || exit
  [ ! -s "$paddock_state/values" ] || values "$paddock_state/values" >"$paddock_values" || exit
  export PADDOCK_ENV="${PADDOCK_ENV:-$paddock_values.new}"
  [ ! -s "$paddock_state/commit" ] || export PADDOCK_COMMIT="${PADDOCK_COMMIT:-$(bb cat "$paddock_state/commit")}"
  [ ! -s "$paddock_state/needs" ] || export PADDOCK_NEEDS="${PADDOCK_NEEDS:-$(bb cat "$paddock_state/needs")}"
fi

if [ -n "$paddock_script" ]; then
  printf %s "$1" >"$paddock_state/$paddock_name" && bb chmod +x "$paddock_state/$paddock_name" || exit
  set -- "$paddock_state/$paddock_name"
fi

# The arguments are the shell, its options, -ec and the line. No word before the line has a space in it.
if [ -n "$paddock_shell" ]; then
  paddock_shell='' paddock_options=''
  while [ "${1#[-+]}" = "$1" ]; do paddock_shell="$paddock_shell $1"; shift; done
  while [ "$1" != -ec ]; do paddock_options="$paddock_options $1"; shift; done
  paddock_line=$2
  shift 2
  # Debian's and Ubuntu's sh, dash, may have no pipefail. Its stand-in is set to echo and fail as dash does.
  case $paddock_shell in *[/\ ]sh | *[/\ ]ash | *[/\ ]dash)
    paddock_bash='/bin/bash --norc +B -O xpg_echo -O inherit_errexit'
    if $paddock_shell -o pipefail -c : 2>/dev/null; then :
    elif $paddock_bash -c : 2>/dev/null; then paddock_shell=$paddock_bash
    else paddock_shell="$paddock_busybox sh" paddock_line="echo() { command echo -e \"\$@\"; }; $paddock_line"
    fi ;;
  esac
  # shellcheck disable=SC2086
  set -- $paddock_shell $paddock_options -o pipefail -ec "$paddock_line" "$@"
fi

[ -z "$paddock_exec" ] || become "$@"

count_kills
paddock_kills_before=$paddock_kills
if [ -n "$paddock_masks" ]; then
  paddock_pipe=$paddock_state/$paddock_name
  bb mkfifo "$paddock_pipe.out" "$paddock_pipe.err" || exit
  mask "$paddock_pipe.out" &
  mask "$paddock_pipe.err" >&2 &
  exec 4>"$paddock_pipe.out" 5>"$paddock_pipe.err"
else
  exec 4>&1 5>&2
fi

paddock_pid=''
for paddock_signal in TERM INT HUP QUIT USR1 USR2; do
  # shellcheck disable=SC2064
  trap "paddock_signalled=1; [ -z \"\$paddock_pid\" ] || kill -$paddock_signal \$paddock_pid" $paddock_signal
done
# A process that is started with & ignores SIGINT, and so would all that the step starts. Process substitution does not.
# The outer shell has no stderr, since it would add "Terminated" to the log of a step that is stopped.
exec 3< <(exec 2>/dev/null; (
  exec 2>&5
  read -r paddock_pid _ </proc/self/stat; echo "$paddock_pid"
  [ -z "$paddock_save" ] || exec 4>"$paddock_save"
  paddock_given=$paddock_values
  become "$@" >&4 4>&- 5>&-
); echo $?; exit)
read -r paddock_pid <&3
# The runner is the container's first process. Only while it is in `wait` does it reap the step's orphans.
(read -r paddock_code <&3; exit "${paddock_code:-1}") &
paddock_reader=$!
while paddock_signalled=''; wait $paddock_reader; paddock_code=$?; [ -n "$paddock_signalled" ]; do :; done
paddock_pid=''

if [ -n "$paddock_masks" ]; then
  printf '\036end of step\036\n' >&4
  printf '\036end of step\036\n' >&5
  wait
fi

# After such a kill the kubelet starts no later container, and it fails the pod only if this one's code is not 0.
count_kills
if [ "$paddock_kills" != "$paddock_kills_before" ]; then say 'out of memory'; exit 137; fi

if [ -n "$paddock_save" ] && [ "$paddock_code" = 0 ] && [ ! -s "$paddock_save" ]; then
  echo 'the provider printed no value' >&2
  exit 1
fi
if [ -n "$paddock_condition" ] && [ "$paddock_code" = 1 ]; then : >"$paddock_state/skip"; exit; fi
if [ -n "$paddock_values" ] && [ -s "$paddock_values.new" ]; then
  values "$paddock_values" "$paddock_values.new" >"$paddock_values.all" && bb mv -f "$paddock_values.all" "$paddock_state/values" ||
    [ "$paddock_code" != 0 ] || paddock_code=1
fi
if [ -z "$paddock_when" ] || [ "$paddock_code" = 0 ]; then exit "$paddock_code"; fi
if [ ! -e "$paddock_state/failed" ]; then
  echo "$paddock_code $paddock_name" >"$paddock_state/failed" && bb chmod 644 "$paddock_state/failed" || exit "$paddock_code"
fi
say "exited with code $paddock_code"
