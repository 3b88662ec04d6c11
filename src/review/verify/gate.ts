// A gate that does not wait looks just like one whose policies were in force at once. So all of it is checked: its
// script, its arguments, and the canary that it tries.
import { CANARY_PORT, GATE_CONTAINER } from '../../core/containers.js';
import { at, canonical, otherKeys, textsAt } from '../../core/fields.js';
import { annotationOf, type Manifest, TYPES } from '../../manifests/manifest.js';
import { inPart, type Output, type OutputNames, systemNamespaceOf } from '../../manifests/output.js';
import type { Container } from '../../manifests/pod.js';
import { type ManifestPod, podOf, podsIn } from '../../manifests/workloads.js';
import type { Platform } from '../fence/recorded.js';
import { ADDED, type Breach, breachAt, breachesAt, differs, type Finding, unknownFields } from './findings.js';
import { isAdded } from './placement.js';
import { argumentsOf } from './programs.js';
import type { Scope } from './scope.js';

/** Variables and mounts could give the script another resolv.conf. */
const GATE_FIELDS = ['name', 'image', 'command', 'resources', 'securityContext'];
const HARMLESS_OPTION = /^--(?:dns|(?:helper-)?patience=\d+)$/;
const HELPER = /^\w+:\d+:[\w -]+$/;

export function verifyGates(scope: Scope): Finding[] {
  const { caller, installation, platform } = scope;
  if (!platform) return [];
  return podsIn(caller.manifests).flatMap((pod): Finding[] => {
    const { manifest, allContainers } = pod;
    // A program cannot write a gate, which changes with each release.
    if (!isAdded(manifest, installation) || allContainers.some(({ name }) => name === GATE_CONTAINER))
      return breachesAt('delivery', manifest, gateFlaws(pod, platform, scope));
    const summary = `the pods of the ${manifest.type} ${manifest.name} have no gate, so each may run for a moment before the network plugin applies its policies`;
    return platform.networkPolicy ? [{ guarantee: 'delivery', setting: ADDED, summary }] : [];
  });
}

function gateFlaws(pod: ManifestPod, platform: Platform, scope: Scope): string[] {
  const needed = neededOptions(pod, platform, scope);
  const gate = pod.allContainers.find(({ name }) => name === GATE_CONTAINER);
  if (!gate && needed.length === 0) return [];
  // A sidecar would let the next container start at once.
  if (!gate || gate !== pod.initContainers[0] || gate.isSidecar)
    return [
      `its pods do not start with the gate, so they can run ${platform.networkPolicy ? 'before the policies hold' : 'too late'}`,
    ];
  const words = argumentsOf(gate, 'gate.sh');
  if (!words || gate.image !== platform.images.busybox)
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
    ...unknownFields(gate.fields, 'initContainers[gate].', GATE_FIELDS),
    ...(platform.networkPolicy && hasOwnResolver(pod)
      ? ['its pods have a resolver of their own, so the gate may mistake a wrong address for one that a policy blocks']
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

/** A cluster may still hold Jobs of the first release, whose gates try this port. */
const FIRST_CANARY_PORT = 8080;
const CANARY_PORTS = [FIRST_CANARY_PORT, CANARY_PORT];
const CANARY_POD_FIELDS =
  'automountServiceAccountToken containers enableServiceLinks imagePullSecrets nodeSelector priorityClassName runtimeClassName tolerations topologySpreadConstraints volumes'.split(
    ' ',
  );
const LISTENER_FIELDS = 'name image command readinessProbe resources securityContext volumeMounts'.split(' ');

interface CanaryPart {
  readonly type: string;
  readonly name: string;
  readonly flawsOf: (manifest: Manifest) => string[];
}

/** A gate concludes from the canary's silence that its policy is in force. So the canary must listen, and admit every pod. */
export function verifyCanary(output: Output, platform: Platform): Breach[] {
  if (!platform.networkPolicy) return [];
  const { installation } = output;
  const manifests = inPart(output.common.manifests, 'platform');
  const ofParts = canaryParts(installation, platform).flatMap(({ type, name, flawsOf }): Breach[] => {
    const found = manifests.findLast((each) => each.type === type && each.name === name);
    if (found) return breachesAt('delivery', found, flawsOf(found));
    const witness = `the ${type} ${name} is missing, so a pod's gate cannot tell whether its NetworkPolicies are in force`;
    return [{ guarantee: 'delivery', witness, place: systemNamespaceOf(output)?.place ?? output.folder }];
  });
  const lookalikes = podsIn(manifests).filter(
    ({ manifest, labels }) => labels.get(installation.keys.component) === 'canary' && isAdded(manifest, installation),
  );
  const witness = "its pods have the canary's label, so a gate may try them in place of the canary";
  return [...ofParts, ...lookalikes.map(({ manifest }) => breachAt('delivery', manifest, witness))];
}

export function isValidCanaryPart(manifest: Manifest, installation: OutputNames, platform: Platform): boolean {
  return canaryParts(installation, platform).some(
    ({ type, name, flawsOf }) => manifest.type === type && manifest.name === name && flawsOf(manifest).length === 0,
  );
}

function canaryParts({ keys, names }: OutputNames, platform: Platform): CanaryPart[] {
  const matchLabels = { [keys.component]: 'canary' };
  const labels = { ...matchLabels, 'app.kubernetes.io/name': names.canaryService };
  const withSpec = (type: string, name: string, spec: unknown): CanaryPart => ({
    type,
    name,
    flawsOf: ({ body }) => differs('its spec', at(body, 'spec'), spec),
  });
  return [
    withSpec(TYPES.service, names.canaryService, {
      clusterIP: 'None',
      selector: labels,
      ports: [{ port: CANARY_PORT }],
    }),
    withSpec(TYPES.service, names.canary, {
      clusterIP: 'None',
      selector: matchLabels,
      ports: [{ port: FIRST_CANARY_PORT }],
    }),
    withSpec(TYPES.policy, names.canary, {
      podSelector: { matchLabels },
      policyTypes: ['Ingress', 'Egress'],
      ingress: [{ ports: CANARY_PORTS.map((port) => ({ port, protocol: 'TCP' })) }],
    }),
    {
      type: TYPES.deployment,
      name: names.canary,
      flawsOf: (deployment) => canaryPodFlaws(deployment, labels, platform),
    },
  ];
}

function canaryPodFlaws(deployment: Manifest, labels: Record<string, string>, { images }: Platform): string[] {
  const pod = podOf(deployment);
  const containers = pod?.containers ?? [];
  const listens = (container: Container | undefined, port: number): boolean =>
    container?.image === images.busybox &&
    canonical(container.command) === canonical(['httpd', '-f', '-p', String(port), '-h', '/empty']) &&
    at(container.fields, 'readinessProbe', 'tcpSocket', 'port') === port &&
    otherKeys(container.fields, LISTENER_FIELDS).length === 0;
  const justListens =
    containers.length === CANARY_PORTS.length && CANARY_PORTS.every((port, index) => listens(containers[index], port));
  return [
    ...(justListens
      ? []
      : [`its pods do not just listen on ports ${CANARY_PORTS.join(' and ')}, with a readiness probe on each`]),
    ...Object.entries(labels).flatMap(([key, value]) => differs(`its pods' label ${key}`, pod?.labels.get(key), value)),
    ...differs("its pods' list of volumes", at(pod?.spec, 'volumes'), [{ name: 'empty', emptyDir: {} }]),
    ...unknownFields(pod?.spec, 'spec.template.spec.', CANARY_POD_FIELDS),
  ];
}
