// What the self-test's tasks run, in busybox's shell. `$host` and `$port` are set, and the claim is the current folder.
import type { Caller, Installation } from '../../config/model.js';
import { parseAddress } from '../../core/cidr.js';
import { CANARY_PORT } from '../../core/containers.js';

// A task connects only to addresses that have passed `safe`, so that no name can lead it to a metadata server.
export const HELPERS = [
  'failed=0',
  'check() { what=$1; shift; if "$@"; then echo "ok: $what"; else echo "FAILED: $what"; failed=1; fi; }',
  "safe() { grep -Ev '^(169[.]254[.]|168[.]63[.]129[.]16$|192[.]0[.]0[.]192$|100[.]100[.]100[.]200$|fe80:|fd00:ec2:|fd20:ce:|::ffff:)' || true; }",
  'answers() { for address in $2; do nc -w 3 "$address" "$1" </dev/null >/dev/null 2>&1 && return; done; return 1; }',
  '# Twice, so that one lost packet does not pass for a policy.',
  'silent() { ! answers "$@" && ! answers "$@"; }',
  'closed() { if [ -n "$3" ]; then check "$1 does not answer" silent "$2" "$3"; else echo "not tried: $1, for want of an address"; fi; }',
  'proxied() {',
  '  proxy=${http_proxy#http://}',
  `  { printf 'CONNECT %s HTTP/1.1\\r\\nHost: %s\\r\\n\\r\\n' "$2" "$2"; sleep 10; } |`,
  `    timeout 20 nc "$(echo "\${proxy%:*}" | tr -d '[]')" "\${proxy##*:}" | head -n 1 | grep -q "^HTTP/1.. $1"`,
  '}',
];

// Pushed with the installation, the self-test can start before the canary is ready.
const CANARY_IS_UP = [
  'deadline=$(($(date +%s) + 90))',
  'until find_canary || [ $(date +%s) -ge $deadline ]; do sleep 2; done',
  "check 'the canary is up' test -s canary",
];

export function openChecks(installation: Installation, caller: Caller, host: string): string[] {
  const { names, enforced, upstreamProxy } = installation;
  const hasDns = caller.dns.length > 0;
  const isAddress = parseAddress(host) !== undefined;
  const direct = 'check "$host answers on port $port" answers $port "$(cat host)"';
  return [
    "domain=$(awk '/^search/ { for (i = 2; i <= NF; i++) if ($i ~ /^svc[.]/) { print $i; exit } }' /etc/resolv.conf)",
    `lookup() { timeout 20 nslookup "$1" 2>/dev/null | awk '/^Name/ { found = 1 } found && /^Address/ { print $2 }' | safe; }`,
    hasDns
      ? `check 'names of the cluster resolve' test -n "$(lookup "kubernetes.default.$domain")"`
      : `echo "not tried: DNS, since the caller's dns is empty"`,
    `${isAddress ? 'echo $host | safe' : 'lookup $host'} >host`,
    // Behind a company's proxy, a name may neither resolve nor answer.
    ...(upstreamProxy
      ? [
          `if answers $port "$(cat host)"; then echo "ok: $host answers on port $port"; else`,
          `  : >host; check "$host answers through upstreamProxy" proxied 200 $host:$port`,
          'fi',
        ]
      : [...(isAddress ? [] : ['check "$host resolves" test -s host']), direct]),
    ...(enforced
      ? [
          `find_canary() { lookup "${names.canaryService}.${names.systemNamespace}.$domain" >canary; test -s canary; }`,
          ...(hasDns ? CANARY_IS_UP : ['find_canary || true']),
          `closed 'the canary' ${CANARY_PORT} "$(cat canary)"`,
        ]
      : []),
  ];
}

/** A limited task has no DNS, and reads the addresses that the open one has left in the claim. */
export function limitedChecks({ cluster }: Installation): string[] {
  return [
    'closed $host $port "$(cat host 2>/dev/null)"',
    `closed 'the canary' ${CANARY_PORT} "$(cat canary 2>/dev/null)"`,
    cluster.dns.nodeCaches.length > 0
      ? "echo 'not tried: the nameserver, which may be on the node'"
      : `closed 'the nameserver' 53 "$(awk '/^nameserver/ { print $2; exit }' /etc/resolv.conf | safe)"`,
  ];
}

export function proxyChecks({ names }: Installation): string[] {
  return [
    'check "the proxy connects to $host" proxied 200 $host:$port',
    `check 'the proxy refuses the canary' proxied 403 ${names.canaryService}.${names.systemNamespace}.svc:${CANARY_PORT}`,
  ];
}
