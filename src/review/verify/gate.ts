// A gate that does not wait looks just like one whose policies were in force at once. So all of it is checked: its
// script and its arguments here, and the canary that it tries in canary.ts.
import { CANARY_PORT, GATE_CONTAINER } from '../../core/containers.js';
import { at, listAt, textsAt } from '../../core/fields.js';
import { annotationOf } from '../../manifests/manifest.js';
import type { Platform } from '../../manifests/recorded.js';
import { containersOf, type ManifestPod, podsIn } from '../network/workloads.js';
import { type Breach, breachesAt } from './findings.js';
import { unknownFields } from './known.js';
import { argumentsOf } from './programs.js';
import type { Scope } from './scope.js';

/** Variables and mounts could give the script another resolv.conf. */
const GATE_FIELDS = ['name', 'image', 'command', 'resources', 'securityContext'];
const HARMLESS_OPTION = /^--(?:dns|(?:helper-)?patience=\d+)$/;
const HELPER = /^\w+:\d+:[\w -]+$/;

export function verifyGates(scope: Scope): Breach[] {
  const { caller, platform } = scope;
  if (!platform) return [];
  return podsIn(caller.manifests).flatMap((pod) =>
    breachesAt('delivery', pod.manifest, gateFlaws(pod, platform, scope)),
  );
}

function gateFlaws(pod: ManifestPod, platform: Platform, scope: Scope): string[] {
  const needed = neededOptions(pod, platform, scope);
  const gate = containersOf(pod).find((container) => at(container, 'name') === GATE_CONTAINER);
  if (!gate && needed.length === 0) return [];
  // A sidecar would let the next container start at once.
  if (!gate || gate !== listAt(pod.spec, 'initContainers')[0] || at(gate, 'restartPolicy'))
    return [
      `its pods do not start with the gate, so they can run ${platform.networkPolicy ? 'before the policies hold' : 'too late'}`,
    ];
  const words = argumentsOf(gate, GATE_CONTAINER, 'gate.sh');
  if (!words || at(gate, 'image') !== platform.images.busybox)
    return ["its gate does not run Paddock's script in images.busybox"];

  // The script reads no option after the first word that is none.
  const firstHelper = words.findIndex((word) => !word.startsWith('--'));
  const [options, helpers] = firstHelper < 0 ? [words, []] : [words.slice(0, firstHelper), words.slice(firstHelper)];
  const unknown = [
    ...options.filter((option) => !needed.includes(option) && !HARMLESS_OPTION.test(option)),
    ...helpers.filter((helper) => !HELPER.test(helper)),
  ];
  return [
    ...needed.filter((option) => !options.includes(option)).map((option) => `its gate lacks the argument ${option}`),
    ...unknown.map((word) => `its gate has the argument ${word}, which Paddock does not write there`),
    ...unknownFields(gate, 'initContainers[gate].', GATE_FIELDS),
    ...(platform.networkPolicy && hasOwnResolver(pod)
      ? ['its pods have a resolver of their own, so the gate may take a dead address for a closed one']
      : []),
  ];
}

function neededOptions(pod: ManifestPod, platform: Platform, { installation: { keys, names } }: Scope): string[] {
  const startBy = annotationOf(pod.manifest, keys.startBy);
  const triesNameserver = pod.labels.get(keys.network) === 'limited' && platform.cluster.dns.nodeCaches.length === 0;
  const canary = `--canary=${names.canaryService}.${names.systemNamespace}:${CANARY_PORT}`;
  return [
    ...(startBy === undefined ? [] : [`--start-by=${startBy}`]),
    ...(platform.networkPolicy ? [triesNameserver ? '--nameserver' : canary] : []),
  ];
}

function hasOwnResolver({ spec }: ManifestPod): boolean {
  const others = ['nameservers', 'searches'].flatMap((key) => textsAt(spec, 'dnsConfig', key));
  return (at(spec, 'dnsPolicy') ?? 'ClusterFirst') !== 'ClusterFirst' || others.length > 0;
}
