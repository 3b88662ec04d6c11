// A caller's `objects`. Nothing is proved of what they do, so none may be of a sort on which a guarantee rests.
// This is written out apart from synth's refusals, so that a mistake there shows here.
import { at } from '../../core/fields.js';
import { type TypeMeta, typeOf } from '../../core/kinds.js';
import { isClaimName } from '../../core/names.js';
import { isClusterWide } from '../../core/object-kinds.js';
import { labelsOf, type Manifest, syncOptionsOf, TYPES } from '../../manifests/manifest.js';
import { locate, type OutputNames } from '../../manifests/output.js';
import { hasKey } from '../fence/recorded.js';
import { isUnmodelledPolicy } from '../network/policy.js';
import { isEmptySecret, isProxyName } from './placement.js';

/** By `Kind.group`. */
const FORBIDDEN: readonly (readonly [RegExp, string])[] = [
  // In a project's list, a kind or a group may be a pattern.
  [/^$|^\.|[^\w.-]/, 'is empty or a pattern'],
  [/^\w*(?:NetworkPolicy|EgressFirewall|SecurityGroupPolicy)\b/, 'is part of the fence'],
  [/^(?:ResourceQuota|LimitRange|ServiceAccount)$/, 'is part of the fence'],
  [/\.(?:rbac\.authorization\.k8s\.io|authorization\.openshift\.io)$/, 'gives rights'],
  [/^(?:Pod|ReplicationController|\w+\.(?:apps|batch))$/, 'makes pods'],
  [/\.argoproj\.io$/, 'can bring anything to the cluster'],
  [/\.kueue\.x-k8s\.io$/, 'can make Kueue run a task twice'],
  [/^Endpoints$|^EndpointSlice\./, "can lead traffic to another caller's pod"],
];

/** The kinds that Argo CD may delete, by their groups. */
const HOLD_NO_DATA = Object.entries({
  '': 'ConfigMap Service',
  autoscaling: 'HorizontalPodAutoscaler',
  'bitnami.com': 'SealedSecret',
  'cert-manager.io': 'Certificate Issuer',
  'external-secrets.io': 'ExternalSecret SecretStore',
  'gateway.networking.k8s.io': 'GRPCRoute HTTPRoute',
  'kueue.x-k8s.io': 'LocalQueue',
  'monitoring.coreos.com': 'PodMonitor PrometheusRule ServiceMonitor',
  'networking.k8s.io': 'Ingress',
  policy: 'PodDisruptionBudget',
  'route.openshift.io': 'Route',
  'secrets-store.csi.x-k8s.io': 'SecretProviderClass',
}).flatMap(([group, kinds]) => kinds.split(' ').map((kind) => (group ? `${kind}.${group}` : kind)));

export function mayHoldData({ type, body }: Manifest): boolean {
  return !HOLD_NO_DATA.includes(type) || hasKey(body, /^generatorRef$/);
}

/** Whether Argo CD leaves it when its file goes, and when its Application does. */
export function outlivesGit(manifest: Manifest): boolean {
  return ['Prune=false', 'Delete=false'].every((option) => syncOptionsOf(manifest).includes(option));
}

/** Why the folder may hold no object of this kind. */
export function kindRefusal(kind: TypeMeta): string | undefined {
  const type = typeOf(kind);
  // It is held to the caller's `queue`.
  if (type === TYPES.localQueue) return undefined;
  if (isClusterWide(kind)) return 'has no namespace';
  return isUnmodelledPolicy(kind) ? 'is part of the fence' : FORBIDDEN.find(([form]) => form.test(type))?.[1];
}

export function ownObjectFlaws(manifest: Manifest, { keys }: OutputNames): string[] {
  const { type, name, namespace, body, file } = manifest;
  const refusal = kindRefusal(manifest);
  if (refusal) return [`its kind ${refusal}, so it may not be among a caller's objects`];
  const home = locate(file.path)?.namespace;
  const domain = keys.managed.replace(/[^/]*$/, '');
  // The kubelet tells each pod the addresses of the Services, and the gate goes by those.
  const isTaken =
    isProxyName(name) || isClaimName(name) || (type === TYPES.service && /^service-|^kubernetes$/.test(name));
  return [
    namespace !== home && `it is for the namespace ${namespace ?? '(none)'}, and this folder is for ${home}`,
    isTaken && "its name is one of Paddock's",
    hasKey(body, /^containers$/, Array.isArray) && 'it describes pods, which are not verified',
    type === TYPES.secret && !isEmptySecret(body) && "it holds a secret's value or an account's token",
    type === TYPES.service &&
      at(body, 'spec', 'externalIPs') !== undefined &&
      'its externalIPs take those addresses over for every caller',
    // Claims are checked for these options in verifyOrder.
    type !== TYPES.claim &&
      mayHoldData(manifest) &&
      !outlivesGit(manifest) &&
      'it may hold data and lacks the sync options Prune=false,Delete=false, so Argo CD deletes it when it leaves git',
    ...[...labelsOf(manifest).keys()].map(
      (key) => key.startsWith(domain) && key !== keys.managed && `its label ${key} is one of Paddock's`,
    ),
  ].filter((flaw) => flaw !== false);
}
