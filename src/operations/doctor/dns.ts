import { hasFamilyOf, resolveCluster } from '../../config/resolve/cluster.js';
import type { Deployment, Pod } from '../../core/api-objects.js';
import type { ClusterSettings } from '../../core/schema/cluster.js';
import { count, type TextMap } from '../../core/text.js';
import { hasLabels } from '../../kube/ownership.js';
import { outside, rangesOf } from './addresses.js';
import { type Facts, flagOf, type Mismatch, nameOf, type Observation, some } from './check.js';

type Dns = ClusterSettings['dns'];

const USUAL_PLACES = [resolveCluster({}).dns, resolveCluster({ platform: 'openshift' }).dns];
const AKS_LOCAL_DNS = resolveCluster({ platform: 'aks' }).dns.nodeCaches;

const selects = ({ podLabels }: Dns, labels?: TextMap): boolean => podLabels.some((each) => hasLabels(labels, each));
const dnsPods = (dns: Dns, pods: readonly Pod[]): Pod[] => pods.filter(({ metadata }) => selects(dns, metadata.labels));

export async function checkDnsPods(facts: Facts): Promise<Observation> {
  const { dns } = facts.installation.cluster;
  const pods = dnsPods(dns, await facts.podsInDnsNamespace());
  if (pods.length > 0) {
    return { summary: `${count(pods.length, 'pod')} in ${dns.namespace}`, findings: portFindings(dns, pods) };
  }
  const problem = `no pod of ${dns.namespace} has the labels of clusterDns, so callers with dns: cluster cannot resolve names`;
  for (const usual of USUAL_PLACES) {
    if (dnsPods(usual, await facts.podsIn(usual.namespace)).length === 0) continue;
    const { namespace, podLabels, port } = usual;
    const mend = `set clusterDns: ${JSON.stringify({ namespace, podLabels, port })}`;
    return { summary: `pods in ${namespace}`, findings: [{ problem, setting: 'clusterDns', mend }] };
  }
  if (dns.nodeCaches.length > 0) return { summary: `no pods; ${some(dns.nodeCaches)} on the nodes`, findings: [] };
  const mend = 'name the namespace and podLabels of the DNS pods in clusterDns, or its nodeCaches where there are none';
  return { summary: 'no pods found', findings: [{ problem, setting: 'clusterDns', mend }] };
}

function portFindings({ port }: Dns, pods: readonly Pod[]): Mismatch[] {
  const declared = pods.flatMap(({ spec }) => spec.containers.flatMap(({ ports }) => ports ?? []));
  const udp = declared.filter(({ protocol }) => protocol === 'UDP').map(({ containerPort }) => containerPort);
  if (udp.length === 0 || udp.includes(port)) return [];
  const problem = `the DNS pods listen on port ${udp[0]}, and the policies open ${port}`;
  return [{ problem, setting: 'clusterDns.port', mend: `set clusterDns.port: ${udp[0]}` }];
}

export async function checkDnsCaches(facts: Facts): Promise<Observation> {
  const { cluster } = facts.installation;
  const nodes = await facts.nodes();
  const anyNode = (labels: TextMap): boolean => nodes.some(({ metadata }) => hasLabels(metadata.labels, labels));
  // NodeLocal DNSCache goes by several names, and always has this flag.
  const daemonSets = (await facts.daemonSets()).filter((each) => flagOf(each, 'localip'));
  const caches = new Map(daemonSets.map((each) => [nameOf(each), daemonSetFindings(each, cluster)]));
  if (anyNode({ 'kubernetes.azure.com/localdns-state': 'enabled' })) {
    caches.set('LocalDNS', addressFindings('LocalDNS', AKS_LOCAL_DNS, cluster));
  }
  if (anyNode({ 'eks.amazonaws.com/compute-type': 'auto' })) {
    const isListed = cluster.dns.nodeCaches.length > 0;
    caches.set('EKS Auto Mode', isListed ? [] : [unlisted('EKS Auto Mode', "the nameserver's address", cluster)]);
  }
  return { summary: some([...caches.keys()]) || 'none', findings: [...caches.values()].flat() };
}

function daemonSetFindings(cache: Deployment, cluster: ClusterSettings): Mismatch[] {
  const { metadata, spec } = cache.spec.template;
  if (spec.hostNetwork) return addressFindings(nameOf(cache), flagOf(cache, 'localip')?.split(',') ?? [], cluster);
  // Cilium redirects lookups to the cache's pod, and a policy then sees that pod.
  if (cache.metadata.namespace === cluster.dns.namespace && selects(cluster.dns, metadata?.labels)) return [];
  const problem = `the pods of ${nameOf(cache)} answer DNS lookups, but callers with dns: cluster may not connect to them`;
  const mend = `add ${JSON.stringify(metadata?.labels)} to clusterDns.podLabels`;
  return [{ problem, setting: 'clusterDns.podLabels', mend }];
}

function addressFindings(name: string, addresses: readonly string[], cluster: ClusterSettings): Mismatch[] {
  const ranges = rangesOf(addresses).filter(({ text }) => hasFamilyOf(cluster, text));
  const missing = outside(ranges, cluster.dns.nodeCaches);
  return missing.length > 0 ? [unlisted(name, missing.join(', '), cluster)] : [];
}

function unlisted(name: string, missing: string, { dns }: ClusterSettings): Mismatch {
  return {
    problem: `${name} answers DNS lookups on the node; callers with dns: cluster may not connect to it, and a task with a limited network may fail at its gate because it answers`,
    setting: 'clusterDns.nodeCaches',
    mend: `list ${[...dns.nodeCaches, missing].join(', ')} in clusterDns.nodeCaches`,
  };
}
