// The fence takes all that is not denied for the internet, so the cluster's own addresses must be denied.
import { CLOSE_CANARY_PORT, hasGatedPods, opensCanaryPort } from '../../config/resolve/caller-network.js';
import { hasFamilyOf } from '../../config/resolve/cluster.js';
import { type Cidr, cidrOf, complement, overlap, parseCidr } from '../../core/cidr.js';
import { groupBy } from '../../core/collections.js';
import { SERVICES } from '../../core/kinds.js';
import { unless } from '../../kube/api-error.js';
import { type Facts, type Mismatch, type Observation, SERVICE_CIDRS, some, Unchecked } from './check.js';

/** An address counts as a range of one. What is neither, such as the `None` of a headless Service, is left out. */
export function rangesOf(texts: readonly string[]): Cidr[] {
  return texts.flatMap((text) => parseCidr(text) ?? parseCidr(`${text}/${text.includes(':') ? 128 : 32}`) ?? []);
}

export function outside(ranges: readonly Cidr[], covering: readonly string[]): string[] {
  const covers = covering.map(cidrOf);
  return ranges.filter((range) => complement(range, covers).length > 0).map(({ text }) => text);
}

/** Many plugins take addresses from elsewhere than a node's `podCIDRs`, so some pods are looked at too. */
async function podRanges(facts: Facts): Promise<Cidr[]> {
  const pods = (await facts.podsInDnsNamespace()).filter(({ spec }) => !spec.hostNetwork);
  return rangesOf([
    ...(await facts.nodes()).flatMap(({ spec }) => spec.podCIDRs ?? []),
    ...pods.flatMap(({ status }) => status?.podIPs?.map(({ ip }) => ip) ?? []),
  ]);
}

async function apiServiceAddresses({ cluster }: Facts): Promise<Cidr[]> {
  const service = await cluster.get(SERVICES, { namespace: 'default', name: 'kubernetes' });
  return rangesOf(service?.spec.clusterIPs ?? []);
}

export async function checkPodRanges(facts: Facts): Promise<Observation> {
  const ranges = await podRanges(facts);
  const { summary, findings } = compare('pods', ranges, facts);
  return { summary, findings: [...findings, ...openCanary(ranges, facts)] };
}

/** Synth refuses such a rule only where the config alone shows that it holds pods. */
function openCanary(pods: readonly Cidr[], { installation, callers }: Facts): Mismatch[] {
  const names = callers
    .filter((caller) => hasGatedPods(caller, installation))
    .flatMap(({ allowedEgress }) => allowedEgress.filter(opensCanaryPort))
    .filter(({ cidr }) => pods.some((range) => overlap(range, cidrOf(cidr))))
    .map(({ name }) => name);
  const problem = `pods can reach the canary through ${some(names)}, so tasks with network: open find the fence open and fail at their gate`;
  return names.length > 0 ? [{ problem, setting: 'allowedEgress', mend: CLOSE_CANARY_PORT }] : [];
}

export async function checkServiceRanges(facts: Facts): Promise<Observation> {
  // Before 1.33 the API does not tell the range.
  const told = await facts.cluster.list(SERVICE_CIDRS).catch(unless(404));
  const ranges = told ? rangesOf(told.flatMap(({ spec }) => spec.cidrs ?? [])) : await apiServiceAddresses(facts);
  return compare('Services', ranges, facts);
}

async function nodeAddresses(facts: Facts): Promise<Cidr[]> {
  const addresses = (await facts.nodes()).flatMap(({ status }) => status?.addresses ?? []);
  return rangesOf(addresses.filter(({ type }) => type === 'InternalIP').map(({ address }) => address));
}

export async function checkNodeRanges(facts: Facts): Promise<Observation> {
  return compare('nodes', await nodeAddresses(facts), facts);
}

/** The names of the `allowedEgress` entries that hold nothing but pods and nodes. */
export async function exceptionsIntoCluster(facts: Facts): Promise<string[]> {
  const own = [...(await podRanges(facts)), ...(await nodeAddresses(facts))];
  const entries = facts.callers.flatMap(({ allowedEgress }) => allowedEgress);
  return entries.filter(({ cidr }) => complement(cidrOf(cidr), own).length === 0).map(({ name }) => name);
}

function compare(owners: string, all: readonly Cidr[], { installation, callers }: Facts): Observation {
  if (all.length === 0) throw new Unchecked(`no address of ${owners} was found`);
  const summary = some(all.map(({ text }) => text));
  const ranges = all.filter(({ text }) => hasFamilyOf(installation.cluster, text));
  const gaps = [...groupBy(callers, ({ deniedEgress }) => deniedEgress.join()).values()]
    .map((alike) => ({ names: alike.map(({ name }) => name), open: outside(ranges, alike[0].deniedEgress) }))
    .filter(({ open }) => open.length > 0);
  if (gaps.length === 0) return { summary, findings: [] };
  const [open, names] = [some(gaps.flatMap((gap) => gap.open)), some(gaps.flatMap((gap) => gap.names))];
  const kept = installation.cluster.ranges;
  const finding = {
    problem: `${owners} have ${open}, which the NetworkPolicies of ${names} allow as if it were the internet`,
    setting: 'clusterRanges',
    mend: `list the whole range of the ${owners} in clusterRanges${kept.length > 0 ? `, beside ${kept.join(', ')}` : ''}`,
  };
  return { summary, findings: [finding] };
}

export async function checkIpFamilies(facts: Facts): Promise<Observation> {
  // The API server's Service has the primary family.
  const ranges = [...(await apiServiceAddresses(facts)), ...(await podRanges(facts))];
  const written = (families: readonly number[]): string => `[${families.map((each) => `IPv${each}`).join(', ')}]`;
  const found = [...new Set(ranges.map(({ family }) => family))];
  const summary = written(found);
  const stated = facts.installation.cluster.ipFamilies;
  if (stated ? written(stated) === summary : found[0] === 4) return { summary, findings: [] };
  const problem = stated
    ? `the policies and the proxies' addresses are written for ${written(stated)}`
    : "the proxies' addresses are written for IPv4";
  const mend = `${stated ? '' : 'remove policyForm: hammerkit, and '}set ipFamilies: ${summary}`;
  return { summary, findings: [{ problem, setting: 'ipFamilies', mend }] };
}
