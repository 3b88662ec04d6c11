# shellcheck shell=busybox
# gate.sh [OPTION]... [VARIABLE:PORT:WHAT]...
# Holds a pod until its policies are in force, and until the helpers that it needs answer.
#   --start-by=TIME            fail after this time, which is in UTC and has the form 2030-01-31T12:00:00Z
#   --canary=SERVICE:PORT      wait until the pods of this Service stop answering
#   --nameserver               wait until the nameserver stops answering
#   --dns                      fail if no name resolves
#   --patience=SECONDS         how long to wait for the policies
#   --helper-patience=SECONDS  how long to wait for the helpers
# Each VARIABLE holds the address of a helper. The exit codes are GATE_EXIT of core/containers.ts.
resolver=${RESOLV_CONF:-/etc/resolv.conf}
start_by='' canary='' nameserver='' needs_dns=''
while :; do
  case ${1-} in
    --start-by=*) start_by=${1#*=} ;;
    --canary=*) canary=${1#*=} ;;
    --nameserver) nameserver=yes ;;
    --dns) needs_dns=yes ;;
    --patience=*) patience=${1#*=} ;;
    --helper-patience=*) helper_patience=${1#*=} ;;
    *) break ;;
  esac
  shift
done

stop() {
  echo "$2" | tee "${TERMINATION_LOG:-/dev/termination-log}" >&2
  exit "$1"
}
pause() {
  [ "$(date +%s)" -lt "$deadline" ] || stop "$@"
  sleep 0.5
}
reaches() {
  for host in $1; do nc -w 1 "$host" "$2" </dev/null >/dev/null 2>&1 && return; done
  return 1
}
# Twice, so that one lost packet does not pass for a policy.
is_open() { reaches "$@" || reaches "$@"; }
# The shell itself would log "Terminated" for each lookup that times out.
lookup() {
  domain=$(awk '/^search/ { for (i = 2; i <= NF; i++) if ($i ~ /^svc[.]/) { print $i; exit } }' "$resolver")
  timeout 2 nslookup "$1.$domain" | awk '/^Name/ { found = 1 } found && /^Address/ { print $2 }'
} 2>/dev/null
check_start_by() {
  if [ -n "$start_by" ] && [ "$(date -u +%Y-%m-%dT%H:%M:%SZ)" \> "$start_by" ]; then
    stop 70 "past startBy ($start_by), so the task does not start"
  fi
}

# still_open PORT OTHER_CAUSE
still_open() {
  pause 71 "network policies are not enforced: $host port $1 still answers after $patience s; turn them on in the network plugin, or state networkPolicy: unenforced in paddock.yaml$2"
}
no_dns() {
  pause 72 "no name resolves, since DNS is down or the fence closes it; set clusterDns in paddock.yaml to where the cluster answers lookups, which paddock doctor finds"
}
# The API server is always up, but some clusters give it an address that pods may reach.
api_is_open() { is_open "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT"; }

# A canary that is down refuses connections too, so it counts only while its headless Service has addresses.
wait_at_canary() {
  while :; do
    addresses=$(lookup "${canary%:*}")
    if [ -n "$addresses" ]; then
      is_open "$addresses" "${canary#*:}" || return 0
      still_open "${canary#*:}" '. If they are on, an allowedEgress or deniedEgress opens that address'
    elif [ -n "$(lookup kubernetes.default)" ]; then
      api_is_open || return 0
      pause 75 'the canary is not up'
    elif [ -n "$needs_dns" ]; then
      no_dns
    else
      api_is_open || return 0
      still_open "$KUBERNETES_SERVICE_PORT" '. If they are on, an allowedEgress or deniedEgress opens that address'
    fi
  done
}
wait_at_nameserver() {
  address=$(awk '/^nameserver/ { print $2; exit }' "$resolver") port=53
  [ -n "$address" ] || address=$KUBERNETES_SERVICE_HOST port=$KUBERNETES_SERVICE_PORT
  while is_open "$address" "$port"; do
    still_open "$port" '. If they are on and the node itself answers there, list it in clusterDns.nodeCaches'
  done
}

check_start_by
deadline=$(($(date +%s) + ${patience:-0}))
[ -z "$canary" ] || wait_at_canary
[ -z "$nameserver" ] || wait_at_nameserver
# The lookups above may have been made before the policies held.
while [ -n "$needs_dns" ] && [ -z "$(lookup kubernetes.default)" ]; do no_dns; done

# The pod's deadline is running. So what takes long is waited for by a new pod, which has all of its time.
deadline=$(($(date +%s) + ${helper_patience:-0}))
for helper; do
  address=$(awk -v name="${helper%%:*}" 'BEGIN { print ENVIRON[name] }')
  rest=${helper#*:}
  [ -n "$address" ] || stop 75 "${rest#*:}'s Service does not exist yet"
  until reaches "$address" "${rest%%:*}"; do pause 75 "${rest#*:} is not up"; done
done
check_start_by
