// A policy only brings a limited pod to its proxy. Where it gets from there is up to the proxy's configuration.
import { GATE_CONTAINER } from '../../core/containers.js';
import { at, canonical } from '../../core/fields.js';
import { proxyName } from '../../core/names.js';
import { compareText } from '../../core/text.js';
import { annotationOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { inPart } from '../../manifests/output.js';
import { podOf } from '../../manifests/workloads.js';
import { policiesOf } from '../fence/pod-classes.js';
import { withoutPatch } from '../fence/pod-patch.js';
import { serviceNameOf } from '../fence/service-links.js';
import { SQUID_FILE, squidOf } from '../fence/squid.js';
import { CLUSTER_INTERNAL, METADATA, PRIVATE, sampleAddress } from '../network/addresses.js';
import { grantsOf, subtractAreas } from '../network/grants.js';
import { intersect, union } from '../network/intervals.js';
import { formatPorts } from '../network/ports.js';
import { type Breach, breachAt, type Finding, unknownFields } from './findings.js';
import { isAdded } from './placement.js';
import type { Scope } from './scope.js';

const INTERNAL = union(PRIVATE, CLUSTER_INTERNAL, METADATA);

/** The fields that leave Squid, its configuration and its way of resolving names as they are. */
const POD_FIELDS =
  'affinity automountServiceAccountToken containers enableServiceLinks imagePullSecrets initContainers nodeSelector priorityClassName runtimeClassName securityContext serviceAccountName terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes'.split(
    ' ',
  );
const SQUID_FIELDS =
  'name image imagePullPolicy command ports resources securityContext startupProbe volumeMounts'.split(' ');

export function verifyProxies(scope: Scope): Finding[] {
  const flaws = (type: string, flawOf: (manifest: Manifest, scope: Scope) => string | undefined): Breach[] =>
    proxyParts(scope, type).flatMap((manifest) => {
      const witness = flawOf(manifest, scope);
      return witness ? [breachAt('proxies', manifest, witness)] : [];
    });
  return [
    ...flaws(TYPES.configMap, configurationFlaw),
    ...proxyParts(scope, TYPES.configMap).flatMap((configMap) => judgeUpstreams(configMap, scope)),
    ...flaws(TYPES.deployment, podFlaw),
    ...flaws(TYPES.service, serviceFlaw),
  ];
}

function proxyParts({ caller, installation }: Scope, type: string): Manifest[] {
  return inPart(ofType(caller.manifests, type), 'shared').filter(
    (each) => !isAdded(each, installation) && serviceNameOf(each, installation.keys) === undefined,
  );
}

function labelsOfProxy({ name }: Manifest, { installation: { keys } }: Scope): Record<string, string> {
  return { [keys.network]: 'proxy', [keys.proxy]: name };
}

function configurationFlaw(configMap: Manifest, scope: Scope): string | undefined {
  const { hosts, areas, flaw } = squidOf(configMap);
  if (flaw) return `${SQUID_FILE} ${flaw}`;
  const list = annotationOf(configMap, scope.installation.keys.allow)?.split(',') ?? [];
  const extra = hosts.find((host) => !list.includes(host));
  if (extra) return `a limited pod reaches ${extra} through this proxy, though that is not on its list`;
  // The name is a digest of the list, and it is the name that a task asks for.
  if (proxyName(list.toSorted(compareText)) !== configMap.name)
    return `the list ${list.join(', ')} is not the one that this proxy is named for`;

  // The policies let a proxy reach the pods of its namespace, and those have private addresses.
  const labels = new Map(Object.entries(labelsOfProxy(configMap, scope)));
  const permitted = grantsOf(policiesOf(scope.caller), labels, 'egress').map(({ rule }) => rule);
  const ofPods = intersect(INTERNAL, scope.platform?.cluster.ipFamilies ?? INTERNAL);
  const internal = areas.map(({ addresses, ports }) => ({ addresses: intersect(addresses, ofPods), ports }));
  const [open] = subtractAreas(internal, permitted);
  return (
    open &&
    `the proxy connects to a pod at ${sampleAddress(open.addresses)} on ${formatPorts(open.ports)}, though the policies deny that address`
  );
}

function judgeUpstreams(configMap: Manifest, { platform }: Scope): Finding[] {
  const named = platform?.upstreamProxy && `${platform.upstreamProxy.host}:${platform.upstreamProxy.port}`;
  return squidOf(configMap).upstreams.map((upstream) => {
    const summary = `proxies hand requests to ${upstream}, which decides where they go`;
    return upstream === named
      ? { guarantee: 'proxies', setting: 'upstreamProxy', summary }
      : breachAt('proxies', configMap, `${summary}, and upstreamProxy does not name it`);
  });
}

function podFlaw(deployment: Manifest, scope: Scope): string | undefined {
  const { platform } = scope;
  const written = podOf(deployment);
  const pod = written && (withoutPatch(written, platform?.pools.default?.podPatch) ?? written);
  const wrong = Object.entries(labelsOfProxy(deployment, scope)).find(([key, value]) => pod?.labels.get(key) !== value);
  if (wrong) return `its pods lack the label ${wrong.join('=')}, so the policies of this proxy do not select them`;

  const [container, ...others] = pod?.containers ?? [];
  const volume = pod?.volumes.find(
    ({ fields }) => canonical(fields.configMap) === canonical({ name: deployment.name }),
  );
  const [mount, ...otherMounts] = container?.volumeMounts ?? [];
  const [unknown] = [
    ...unknownFields(pod?.spec, 'spec.template.spec.', POD_FIELDS),
    ...unknownFields(container?.fields, 'containers[0].', SQUID_FIELDS),
    ...unknownFields(mount?.fields, 'volumeMounts[0].', ['name', 'mountPath', 'readOnly']),
  ];
  if (unknown) return unknown;
  const command = ['squid', '-N', '-d', '1', '-f', `${mount?.mountPath}/${SQUID_FILE}`];
  const isAsVerified =
    others.length + otherMounts.length === 0 &&
    pod?.initContainers.every(({ name, isSidecar }) => name === GATE_CONTAINER && !isSidecar) &&
    container?.image === platform?.images.squid &&
    at(container?.fields, 'startupProbe', 'exec') === undefined &&
    proxyParts(scope, TYPES.configMap).some(({ name }) => name === deployment.name) &&
    volume !== undefined &&
    mount?.name === volume.name &&
    canonical(container?.command) === canonical(command);
  return isAsVerified
    ? undefined
    : `its pods do not just run Squid with the ${SQUID_FILE} of the ConfigMap ${deployment.name}`;
}

function serviceFlaw(service: Manifest, scope: Scope): string | undefined {
  const isOwn = canonical(at(service.body, 'spec', 'selector')) === canonical(labelsOfProxy(service, scope));
  return isOwn ? undefined : 'it does not select the pods of its own proxy';
}
