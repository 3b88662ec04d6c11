// What a proxy and a shared service both are: one pod behind a Service, which only its users may reach.
import type { Construct } from 'constructs';
import type { Pool } from '../../config/model.js';
import type { TextMap } from '../../core/text.js';
import { k8s } from '../k8s.js';
import { addObject, addWorkload } from '../object.js';
import { poolPatch } from '../pod/patch.js';
import { tcpPort } from '../values.js';

/** Each policy has one direction, since some plugins let an egress rule override an ingress rule beside it. */
export function addServiceWithPolicies(
  scope: Construct,
  metadata: Record<'egress' | 'ingress' | 'service', k8s.ObjectMeta>,
  labels: Record<'own' | 'users', TextMap>,
  servicePorts: k8s.ServicePort[],
): void {
  const [own, users] = [{ matchLabels: labels.own }, { matchLabels: labels.users }];
  const ports = servicePorts.map(({ port }) => tcpPort(port));
  addObject(scope, 'clients', k8s.KubeNetworkPolicy, {
    metadata: metadata.egress,
    spec: { podSelector: users, policyTypes: ['Egress'], egress: [{ to: [{ podSelector: own }], ports }] },
  });
  addObject(scope, 'ingress', k8s.KubeNetworkPolicy, {
    metadata: metadata.ingress,
    spec: { podSelector: own, policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector: users }], ports }] },
  });
  addObject(scope, 'service', k8s.KubeService, {
    metadata: metadata.service,
    spec: { selector: labels.own, ports: servicePorts },
  });
}

export function addDeployment(
  scope: Construct,
  metadata: k8s.ObjectMeta,
  matchLabels: TextMap,
  template: () => k8s.PodTemplateSpec,
  pool: Pool | undefined,
): void {
  addWorkload(scope, 'deployment', k8s.KubeDeployment, {
    metadata,
    // A rolling update would need room in the quota for a second pod, and give a claim two writers.
    spec: () => ({ replicas: 1, strategy: { type: 'Recreate' }, selector: { matchLabels }, template: template() }),
    patch: poolPatch(pool, 'spec', 'template'),
  });
}
