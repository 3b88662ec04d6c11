// The text of a run that tries its caller's fence with real packets.
import { shellLine } from '../config/edit/arguments.js';
import type { Caller, Installation, Network } from '../config/model.js';
import { isDenied } from '../config/resolve/caller-network.js';
import { parseAddress } from '../core/cidr.js';
import { CANARY_PORT } from '../core/containers.js';
import { formatDuration } from '../core/duration.js';
import { InputError } from '../core/errors.js';
import { describeNetwork, excessOver, parseHostEntry } from '../core/hosts.js';
import { matchesImage } from '../core/patterns.js';
import { DEFAULT_POOL } from '../core/schema/caller-settings.js';
import { quote } from '../core/text.js';
import { toYaml } from '../output/yaml.js';

const TIMEOUT = 5 * 60;

export interface SelfTest {
  readonly installation: Installation;
  readonly caller: Caller;
  /** `HOST` or `HOST:PORT`, as it was typed. */
  readonly host: string;
  readonly image?: string;
}

interface Target {
  readonly host: string;
  readonly port: string;
}

interface Part {
  readonly name: string;
  readonly network: Network;
  readonly checks: readonly string[];
}

/** `leftOut` says which tasks the config forbids, and why. */
export function selfTestRun(test: SelfTest): { text: string; leftOut: string[] } {
  const { installation, caller } = test;
  const target = targetOf(test);
  const all: Part[] = [
    { name: 'open', network: 'open', checks: openChecks(installation, caller, target.host) },
    { name: 'none', network: 'none', checks: limitedChecks(installation) },
    {
      name: 'allow-list',
      network: { allow: [`${target.host}:${target.port}`] },
      checks: [...limitedChecks(installation), ...proxyChecks(installation)],
    },
  ];
  const obstacleTo = ({ network }: Part): string | undefined => {
    if (network !== 'open' && !installation.enforced) return 'paddock.yaml states networkPolicy: unenforced';
    const most = describeNetwork(caller.maxNetwork);
    return excessOver(network, caller.maxNetwork) && `it is beyond ${caller.name}'s maxNetwork (${most})`;
  };
  const leftOut = all.filter(obstacleTo).map((part) => `the task ${part.name} is left out: ${obstacleTo(part)}`);
  const [first, ...later] = all.filter((part) => !obstacleTo(part));
  if (!first) throw InputError.at('--self-test', `has nothing to run; ${leftOut.join('; ')}`);
  if (!installation.enforced) leftOut.push('no fence is tried, as networkPolicy: unenforced leaves out the canary');
  // It takes two tasks for a run to get a claim.
  if (later.length === 0) later.push({ name: 'claim', network: first.network, checks: [] });

  const common = {
    image: imageOf(test),
    pool: caller.allowedPools.includes(DEFAULT_POOL) ? undefined : caller.allowedPools[0],
    timeout: formatDuration(Math.min(TIMEOUT, caller.maxTaskDuration)),
  };
  const taskOf = ({ name, network, checks }: Part): [string, object] => {
    const isFirst = name === first.name;
    const script = [
      `host=${target.host} port=${target.port}`,
      ...HELPERS,
      ...(isFirst ? leftOut.map((line) => `echo ${shellLine(['not tried:', line])}`) : []),
      `check 'the claim can be written' touch ${name}.done`,
      ...(isFirst ? [] : [`check 'the claim holds what ${first.name} wrote' test -f ${first.name}.done`]),
      ...checks,
      'exit $failed',
    ];
    return [name, { ...common, network, needs: isFirst ? undefined : [first.name], cmds: [`${script.join('\n')}\n`] }];
  };
  return { text: toYaml({ tasks: Object.fromEntries([first, ...later].map(taskOf)) }), leftOut };
}

function targetOf({ host: typed, caller }: SelfTest): Target {
  // Of the two ports that a host without one stands for, the last is 443.
  const [host = '*', port = ''] = parseHostEntry(typed)?.at(-1)?.split(':') ?? [];
  if (host.startsWith('*')) throw InputError.at('--host', `${quote(typed)} is no host; write HOST or HOST:PORT`);
  if (/^169\.254\.\d+\.\d+$/.test(host) || isDenied(host, caller)) {
    throw InputError.at('--host', `${host} is denied to ${caller.name}; name a host that an open task may reach`);
  }
  return { host, port };
}

function imageOf({ installation, caller: { name, allowedImages, requireDigests }, image }: SelfTest): string {
  if (image !== undefined) return image;
  const { busybox } = installation.images;
  const isListed = allowedImages?.some((pattern) => matchesImage(pattern, busybox)) ?? true;
  if (isListed && (!requireDigests || busybox.includes('@'))) return busybox;
  const ceiling = isListed ? 'requireDigests' : 'allowedImages';
  throw InputError.at(
    '--self-test',
    `needs busybox, and ${name}'s ${ceiling} forbids ${busybox}; name one with --image`,
  );
}

// The scripts below run in busybox's shell. `$host` and `$port` are set, and the claim is the current folder.
// A task connects only to addresses that have passed `safe`, so that no name can lead it to a metadata server.
const HELPERS = [
  '# The end of each pipe decides: nc fails when head stops reading, and nslookup at an unknown name.',
  'set +o pipefail',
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

function openChecks(installation: Installation, caller: Caller, host: string): string[] {
  const { names, enforced, upstreamProxy } = installation;
  const hasDns = caller.dns.length > 0;
  const isAddress = parseAddress(host) !== undefined;
  const direct = 'check "$host answers on port $port" answers $port "$(cat host)"';
  return [
    "domain=$(awk '/^search/ { for (i = 2; i <= NF; i++) if ($i ~ /^svc[.]/) { print $i; exit } }' /etc/resolv.conf)",
    `lookup() { timeout 20 nslookup "$1" | awk '/^Name/ { found = 1 } found && /^Address/ { print $2 }' | safe; } 2>/dev/null`,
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
function limitedChecks({ cluster }: Installation): string[] {
  return [
    'closed $host $port "$(cat host 2>/dev/null)"',
    `closed 'the canary' ${CANARY_PORT} "$(cat canary 2>/dev/null)"`,
    cluster.dns.nodeCaches.length > 0
      ? "echo 'not tried: the nameserver, which may be on the node'"
      : `closed 'the nameserver' 53 "$(awk '/^nameserver/ { print $2; exit }' /etc/resolv.conf | safe)"`,
  ];
}

function proxyChecks({ names }: Installation): string[] {
  return [
    'check "the proxy connects to $host" proxied 200 $host:$port',
    `check 'the proxy refuses the canary' proxied 403 ${names.canaryService}.${names.systemNamespace}.svc:${CANARY_PORT}`,
  ];
}
