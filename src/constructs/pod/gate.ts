// The first init container. Many network plugins leave a new pod unrestricted until they have written its rules.
import { GATE_RESOURCES } from '../../config/shared.js';
import type { Caller, Installation } from '../../config/model.js';
import { helperResources } from '../../config/resolve/resources.js';
import { CANARY_PORT, GATE_CONTAINER } from '../../core/containers.js';
import { podScript } from '../../core/scripts.js';
import { formatTime } from '../../core/time.js';
import type { k8s } from '../k8s.js';
import { requirements } from '../values.js';
import { shellCommand } from './literal.js';
import { helperSecurity } from './security.js';

const MAX_WAIT_SECONDS = 45;

export interface GateProps {
  readonly installation: Installation;
  readonly caller: Caller;
  readonly limited: boolean;
  readonly startBy?: number;
  /** The pod's own deadline. The gate gives up before it, so that it can say why. */
  readonly timeout?: number;
  readonly awaited?: readonly AwaitedService[];
}

/** A proxy or a shared service that must answer before the pod goes on. */
export interface AwaitedService {
  /** In which the kubelet gives the address of its Service. */
  readonly variable: string;
  readonly port: number;
  /** Such as `the proxy`. */
  readonly what: string;
}

export function gateContainer(props: GateProps): k8s.Container {
  const { installation, startBy, timeout = Infinity, awaited = [] } = props;
  const inputs = [
    ...(startBy === undefined ? [] : [`--start-by=${formatTime(startBy)}`]),
    ...(installation.enforced ? [...probe(props), `--patience=${waitSeconds(timeout * 0.7)}`] : []),
    ...(awaited.length > 0 ? [`--helper-patience=${waitSeconds(timeout / 10)}`] : []),
    ...awaited.map(({ variable, port, what }) => `${variable}:${port}:${what}`),
  ];
  return {
    name: GATE_CONTAINER,
    image: installation.images.busybox,
    command: [...shellCommand(podScript('gate.sh')), GATE_CONTAINER, ...inputs],
    resources: requirements(helperResources(GATE_RESOURCES, props.caller.defaultResources)),
    securityContext: helperSecurity(installation),
  };
}

function waitSeconds(seconds: number): number {
  return Math.min(MAX_WAIT_SECONDS, Math.ceil(seconds));
}

function probe({ installation: { names, cluster }, caller, limited }: GateProps): string[] {
  // A plugin may let every pod reach its own node, and so a nameserver that answers there.
  if (limited && cluster.dns.nodeCaches.length === 0) return ['--nameserver'];
  const canary = `--canary=${names.canaryService}.${names.systemNamespace}:${CANARY_PORT}`;
  // A list of ranges may leave the cluster's DNS out on purpose.
  return !limited && typeof caller.dns === 'string' ? [canary, '--dns'] : [canary];
}
