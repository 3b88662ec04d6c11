// An open pod's gate takes the canary's silence for its own policy. So the canary must listen, and admit every pod.
import { CANARY_PORT } from '../../core/containers.js';
import { at, canonical, listAt, otherKeys } from '../../core/fields.js';
import { type Manifest, TYPES } from '../../manifests/manifest.js';
import { inPart, type Output, type OutputNames } from '../../manifests/output.js';
import { type Platform, systemNamespaceOf } from '../../manifests/recorded.js';
import { podOf } from '../network/workloads.js';
import { type Breach, breachesAt } from './findings.js';
import { differs, unknownFields } from './known.js';

/** Which the Jobs of an earlier release try. */
const FIRST_CANARY_PORT = 8080;
const PORTS = [FIRST_CANARY_PORT, CANARY_PORT];
const POD_FIELDS =
  'automountServiceAccountToken containers enableServiceLinks imagePullSecrets nodeSelector priorityClassName runtimeClassName tolerations topologySpreadConstraints volumes'.split(
    ' ',
  );
const LISTENER_FIELDS = 'name image command readinessProbe resources securityContext volumeMounts'.split(' ');

interface Part {
  readonly type: string;
  readonly name: string;
  readonly flawsOf: (manifest: Manifest) => string[];
}

export function verifyCanary(output: Output, platform: Platform): Breach[] {
  if (!platform.networkPolicy) return [];
  const manifests = inPart(output.common.manifests, 'platform');
  return partsOf(output.installation, platform).flatMap(({ type, name, flawsOf }): Breach[] => {
    const found = manifests.findLast((each) => each.type === type && each.name === name);
    if (found) return breachesAt('delivery', found, flawsOf(found));
    const witness = `the ${type} ${name} is missing, so a gate cannot tell whether the policies hold`;
    return [{ guarantee: 'delivery', witness, place: systemNamespaceOf(output)?.place ?? output.folder }];
  });
}

export function isSoundCanaryPart(manifest: Manifest, installation: OutputNames, platform: Platform): boolean {
  return partsOf(installation, platform).some(
    ({ type, name, flawsOf }) => manifest.type === type && manifest.name === name && flawsOf(manifest).length === 0,
  );
}

function partsOf({ keys, names }: OutputNames, platform: Platform): Part[] {
  const matchLabels = { [keys.component]: 'canary' };
  const labels = { ...matchLabels, 'app.kubernetes.io/name': names.canaryService };
  const withSpec = (type: string, name: string, spec: unknown): Part => ({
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
      ingress: [{ ports: PORTS.map((port) => ({ port, protocol: 'TCP' })) }],
    }),
    { type: TYPES.deployment, name: names.canary, flawsOf: (deployment) => podFlaws(deployment, labels, platform) },
  ];
}

function podFlaws(deployment: Manifest, labels: Record<string, string>, { images }: Platform): string[] {
  const pod = podOf(deployment);
  const containers = listAt(pod?.spec, 'containers');
  const listens = (container: unknown, port: number): boolean =>
    at(container, 'image') === images.busybox &&
    canonical(at(container, 'command')) === canonical(['httpd', '-f', '-p', String(port), '-h', '/empty']) &&
    at(container, 'readinessProbe', 'tcpSocket', 'port') === port &&
    otherKeys(container, LISTENER_FIELDS).length === 0;
  const justListens =
    containers.length === PORTS.length && PORTS.every((port, index) => listens(containers[index], port));
  return [
    ...(justListens
      ? []
      : [`its pods do not just listen on ports ${PORTS.join(' and ')}, and only then count as ready`]),
    ...Object.entries(labels).flatMap(([key, value]) => differs(`its pods' label ${key}`, pod?.labels.get(key), value)),
    ...differs("its pods' list of volumes", at(pod?.spec, 'volumes'), [{ name: 'empty', emptyDir: {} }]),
    ...unknownFields(pod?.spec, 'spec.template.spec.', POD_FIELDS),
  ];
}
