// A shared service's policies select pods by label, so only its own pods and its tasks may have those labels.
import { groupBy } from '../../core/collections.js';
import { at } from '../../core/fields.js';
import { servicesUsedBy } from '../../manifests/job.js';
import { labelOf, ofType, TYPES } from '../../manifests/manifest.js';
import { isJob, type ManifestPod, podsIn } from '../../manifests/workloads.js';
import { describeHosts } from '../fence/describe.js';
import { indirectEgressOf, portNumbersOf, serviceNameOf, servicesOf } from '../fence/service-links.js';
import { plain } from '../phrase.js';
import { breachesAt, differs, type Finding } from './findings.js';
import type { Scope } from './scope.js';

/** What the name of a service's claim starts with. */
const SERVICE_CLAIM = 'keep--';

export function verifyServices(scope: Scope): Finding[] {
  const { caller } = scope;
  const { keys } = scope.installation;
  const services = servicesOf(caller, keys);
  const pods = podsIn(caller.manifests).flatMap((pod) => {
    const name = pod.manifest.type === TYPES.deployment ? serviceNameOf(pod.manifest, keys) : undefined;
    return breachesAt('services', pod.manifest, [...labelFlaws(pod, name, scope), ...claimFlaws(pod, name, scope)]);
  });
  const addresses = ofType(caller.manifests, TYPES.service).flatMap((manifest) => {
    const name = serviceNameOf(manifest, keys);
    if (name === undefined) return [];
    const pod = services.get(name);
    const ports = (pod ? portNumbersOf(pod) : []).map((port) => ({ name: `tcp-${port}`, port }));
    const spec = { selector: { [keys.service]: name }, ports };
    return breachesAt('services', manifest, differs('its spec', at(manifest.body, 'spec'), spec));
  });
  const indirect = [...groupBy(indirectEgressOf(caller, keys), ({ service }) => service)].map(
    ([service, own]): Finding => {
      const hosts = plain(describeHosts(own.flatMap((each) => each.hosts)));
      const summary = `limited tasks use this service, which reaches ${hosts} and can pass on what they send`;
      return { guarantee: 'limited-pods', setting: `services.${service}`, summary };
    },
  );
  return [...pods, ...addresses, ...indirect];
}

/** `name` is that of the service whose pod it is, if any. */
function labelFlaws(pod: ManifestPod, name: string | undefined, { installation: { keys } }: Scope): string[] {
  const [label, network] = [pod.labels.get(keys.service), pod.labels.get(keys.network)];
  const used = isJob(pod.manifest) ? [] : servicesUsedBy(pod.labels, keys);
  const isIsolated = name === undefined || network === 'service' || network === 'limited';
  return [
    ...differs(`its pods' label ${keys.service}`, label, name),
    ...(isIsolated ? [] : [`its pods' label ${keys.network} is ${network ?? 'not set'}, so other pods reach it`]),
    ...used.map((other) => `its pods reach the service ${other}, which only tasks may do`),
  ];
}

function claimFlaws(
  { volumes }: ManifestPod,
  name: string | undefined,
  { caller, installation: { keys } }: Scope,
): string[] {
  const isOwn = (claim: string): boolean =>
    name !== undefined &&
    ofType(caller.manifests, TYPES.claim).some((each) => each.name === claim && labelOf(each, keys.service) === name);
  return volumes
    .flatMap(({ claimName }) => claimName ?? [])
    .filter((claim) => claim.startsWith(SERVICE_CLAIM) && !isOwn(claim))
    .map((claim) => `its pods mount ${claim}, which holds the data of a service`);
}
