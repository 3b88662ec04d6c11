// What the namespace uses beyond the caller's quota, and the containers that the quota or the defaults would refuse.
import type { Resources } from '../../config/model.js';
import { formatAmount, quotaResourceOf, sum } from '../../config/resolve/pod-quota.js';
import { effectiveResources } from '../../config/resolve/resources.js';
import type { PodSpec } from '../../core/api-objects.js';
import { CLAIMS, groupOf, type Kind } from '../../core/kinds.js';
import { millisOf } from '../../core/quantity.js';
import { someOf } from '../../core/text.js';
import { namespacedKinds } from '../own-objects.js';
import type { Adoption, Concern } from './concern.js';
import { containersIn, type NextPod } from './pods.js';

type Container = PodSpec['containers'][number];

const ownResources = ({ resources }: Container): Resources => ({ requests: {}, limits: {}, ...resources });

export async function quotaConcerns(adoption: Adoption, next: readonly NextPod[]): Promise<Concern[]> {
  const { caller, cluster } = adoption;
  const kinds = await namespacedKinds(cluster);
  const mend = (settings: object): Concern['settings'] => ({ [caller.name]: settings });
  const effective = (container: Container): Resources =>
    effectiveResources(ownResources(container), caller.defaultResources);
  const refused = (isRefused: (container: Container) => boolean, why: string, settings: object): Concern[] => {
    const names = next.filter(({ spec }) => containersIn(spec).some(isRefused)).map(({ of }) => of);
    return names.length > 0
      ? [{ problem: `the next pods of ${someOf(names)} would be refused: ${why}`, settings: mend(settings) }]
      : [];
  };

  const concerns: Concern[] = [];
  for (const [key, hard] of Object.entries(caller.quota)) {
    const counted = quotaResourceOf(key);
    const used = await useOf(key, adoption, kinds, effective);
    if (used === undefined) {
      concerns.push({
        problem: `the use of ${key} was not counted`,
        step: `Check that it is within the quota of ${hard}.`,
      });
    } else if (used > millisOf(hard)) {
      const amount = formatAmount(used, { resource: key.endsWith('storage') ? 'memory' : (counted?.resource ?? key) });
      concerns.push({
        problem: `the namespace uses ${amount} of ${key}, and the quota is ${hard}, so nothing that needs it could start again`,
        settings: mend({ quota: { [key]: amount } }),
        step: "Add room for rolling updates, and for the caller's tasks.",
      });
    }
    if (counted?.resource !== 'cpu' && counted?.resource !== 'memory') continue;
    const { side, resource } = counted;
    concerns.push(
      ...refused(
        (each) => effective(each)[side][resource] === undefined,
        `the quota counts ${key}, and a container has no value`,
        {
          defaultResources: { [side]: { [resource]: resource === 'cpu' ? '100m' : '256Mi' } },
        },
      ),
    );
  }
  for (const [resource, limit] of Object.entries(caller.defaultResources.limits)) {
    const isAbove = ({ requests, limits }: Resources): boolean =>
      limits[resource] === undefined && millisOf(requests[resource] ?? '0') > millisOf(limit);
    concerns.push(
      ...refused(
        (each) => isAbove(ownResources(each)),
        `a container requests more ${resource} than the default limit of ${limit}`,
        {
          defaultResources: { limits: { [resource]: null } },
        },
      ),
    );
  }
  return concerns;
}

/** In thousandths. Undefined for a key that is not known here. */
async function useOf(
  key: string,
  { cluster, caller: { namespace }, pods, services }: Adoption,
  kinds: readonly Kind[],
  effective: (container: Container) => Resources,
): Promise<bigint | undefined> {
  const counted = quotaResourceOf(key);
  if (counted) {
    const of = (container: Container): bigint => millisOf(effective(container)[counted.side][counted.resource] ?? '0');
    const ofPod = ({ containers, initContainers = [] }: PodSpec): bigint => {
      const lasting = sum([...containers, ...initContainers.filter(({ restartPolicy }) => restartPolicy)].map(of));
      return initContainers.map(of).reduce((most, each) => (each > most ? each : most), lasting);
    };
    return sum(pods.map(({ spec }) => ofPod(spec)));
  }
  if (key === 'requests.storage')
    return sum(
      await cluster.listAs(CLAIMS, { namespace }, ({ spec }) => millisOf(spec.resources?.requests?.storage ?? '0')),
    );
  const count = ({ length }: readonly unknown[]): bigint => BigInt(length) * 1000n;
  if (key === 'pods') return count(pods);
  if (key === 'services.loadbalancers')
    return count(
      services.filter(({ metadata, spec }) => metadata.namespace === namespace && spec.type === 'LoadBalancer'),
    );
  const kind = kinds.find(
    (each) => [each.plural, groupOf(each)].filter(Boolean).join('.') === key.replace('count/', ''),
  );
  return kind && count(await cluster.listMetadata(kind, { namespace }));
}
