// The first init container. Many network plugins leave a new pod unrestricted until they have written its rules.
// The script is for busybox, and has no `$(`, which the kubelet would want escaped.
import { GATE_RESOURCES } from '../../config/helpers.js';
import type { Caller, Installation } from '../../config/model.js';
import { helperResources } from '../../config/resolve/resources.js';
import { CANARY_PORT, GATE_CONTAINER, GATE_EXIT } from '../../core/containers.js';
import { formatTime } from '../../core/time.js';
import type { k8s } from '../k8s.js';
import { requirements } from '../quantities.js';
import { shellCommand } from './literal.js';
import { helperSecurity } from './security.js';

const MOST_PATIENCE = 45;

export interface GateProps {
  readonly installation: Installation;
  readonly caller: Caller;
  readonly limited: boolean;
  readonly startBy?: number;
  /** The pod's own deadline. The gate gives up before it, so that it can say why. */
  readonly timeout?: number;
  readonly awaited?: readonly Awaited[];
}

/** A proxy or a shared service that must answer before the pod goes on. */
export interface Awaited {
  /** In which the kubelet gives the address of its Service. */
  readonly variable: string;
  readonly port: number;
  /** Such as `the proxy`. */
  readonly what: string;
}

const STOP = 'stop() { echo "$2" | tee /dev/termination-log >&2; exit "$1"; }';
const WAITING = [
  'pause() { [ `date +%s` -lt "$deadline" ] || stop "$@"; sleep 0.5; }',
  'reaches() { for host in $1; do nc -w 1 "$host" "$2" </dev/null >/dev/null 2>&1 && return; done; return 1; }',
];

export function gateContainer(props: GateProps): k8s.Container {
  const { installation, startBy, awaited = [] } = props;
  const waits = installation.enforced || awaited.length > 0;
  const script = [
    STOP,
    ...(startBy === undefined ? [] : checkStartBy(startBy)),
    ...(waits ? WAITING : []),
    ...(installation.enforced ? waitForPolicies(props) : []),
    ...(awaited.length > 0 ? waitFor(awaited, props) : []),
    ...(startBy !== undefined && waits ? ['check_start_by'] : []),
  ];
  return {
    name: GATE_CONTAINER,
    image: installation.images.busybox,
    command: shellCommand(`${script.join('\n')}\n`),
    resources: requirements(helperResources(GATE_RESOURCES, props.caller.defaultResources)),
    securityContext: helperSecurity(installation),
  };
}

function checkStartBy(startBy: number): string[] {
  return [
    'check_start_by() {',
    `  [ \`date +%s\` -le ${startBy} ] || stop ${GATE_EXIT.pastStartBy} "past startBy (${formatTime(startBy)}), so the task does not start"`,
    '}',
    'check_start_by',
  ];
}

function waitForPolicies({ installation: { names, cluster }, limited, timeout = Infinity }: GateProps): string[] {
  // A plugin may let every pod reach its own node, and so a nameserver that answers there.
  const atNameserver = limited && cluster.dns.nodeCaches.length === 0;
  const patience = Math.min(MOST_PATIENCE, Math.ceil(timeout * 0.7));
  const notEnforced = `pause ${GATE_EXIT.policiesNotEnforced} "network policies are not enforced: $host port $port still answers after ${patience} s"`;
  const canaryDown = `pause ${GATE_EXIT.helperNotReady} "the canary is not up"`;
  return [
    'began=`date +%s`',
    `deadline=\`expr "$began" + ${patience}\``,
    ...(atNameserver ? AIM_AT_NAMESERVER : aimAtCanary(`${names.canary}.${names.systemNamespace}`)),
    '# Twice, so that one lost packet does not pass for a policy.',
    'while aim; reaches "$forbidden" "$port" || reaches "$forbidden" "$port"; do',
    `  ${atNameserver ? notEnforced : `if [ -n "$canary_down" ]; then ${canaryDown}; else ${notEnforced}; fi`}`,
    'done',
  ];
}

const AIM_AT_NAMESERVER = [
  'aim() {',
  "  forbidden=`awk '/^nameserver/ { print $2; exit }' /etc/resolv.conf` port=53",
  '  [ -n "$forbidden" ] || forbidden=$KUBERNETES_SERVICE_HOST port=$KUBERNETES_SERVICE_PORT',
  '}',
];

/**
 * A canary that is down refuses connections too, so it counts only while its headless Service has addresses. Without
 * them the API server stands in: it is always up, but some clusters give it a public address that pods may reach.
 */
function aimAtCanary(service: string): string[] {
  return [
    "domain=`awk '/^search/ { for (i = 2; i <= NF; i++) if ($i ~ /^svc[.]/) { print $i; exit } }' /etc/resolv.conf`",
    `lookup() { timeout 2 nslookup "$1.$domain" 2>/dev/null | awk '/^Name/ { found = 1 } found && /^Address/ { print $2 }'; }`,
    'aim() {',
    `  forbidden=\`lookup ${service}\` port=${CANARY_PORT} canary_down=`,
    '  [ -z "$forbidden" ] || return 0',
    '  forbidden=$KUBERNETES_SERVICE_HOST port=$KUBERNETES_SERVICE_PORT canary_down=`lookup kubernetes.default`',
    '}',
  ];
}

/** The pod's deadline is running. So what takes long is waited for by a new pod, which has all of its time. */
function waitFor(awaited: readonly Awaited[], { timeout = Infinity }: GateProps): string[] {
  return [
    'now=`date +%s`',
    `deadline=\`expr "$now" + ${Math.min(MOST_PATIENCE, Math.ceil(timeout / 10))}\``,
    ...awaited.flatMap(({ variable, port, what }) => [
      `[ -n "$${variable}" ] || stop ${GATE_EXIT.helperNotReady} "${what}'s Service does not exist yet"`,
      `until reaches "$${variable}" ${port}; do pause ${GATE_EXIT.helperNotReady} "${what} is not up"; done`,
    ]),
  ];
}
