// Which plugin runs, going by its DaemonSet. Only the self-test shows what it does to packets.
import { hasHammerkitForm } from '../../config/resolve/cluster.js';
import type { Deployment, Node } from '../../core/api-objects.js';
import { exceptionsIntoCluster } from './addresses.js';
import { type Facts, flagOf, type Mismatch, nameOf, type Observation, some, Unchecked } from './check.js';

interface Plugin {
  readonly name: string;
  /** Set where it enforces no policy: how to change that. */
  readonly turnOn?: string;
  /** What it makes of the IPv6 block that policies have under `policyForm: hammerkit`. */
  readonly onIpv6?: string;
  /** Whether an address block matches only what lies outside the cluster. */
  readonly blocksAreExternal?: true;
}

const KUBE_ROUTER: Plugin = { name: 'kube-router', onIpv6: 'stops, or leaves private IPv6 ranges open' };
const FLANNEL: Plugin = {
  name: 'Flannel',
  turnOn: 'set netpol.enabled in its chart, or add a plugin that does, such as Calico',
};

const BY_DAEMON_SET: readonly (readonly [RegExp, Plugin])[] = [
  [/^cilium$/, { name: 'Cilium', blocksAreExternal: true }],
  [/^anetd(-\w+)?$/, { name: 'GKE Dataplane V2', blocksAreExternal: true }],
  [/^(calico-node|(rke2-)?canal)$/, { name: 'Calico' }],
  [/^antrea-agent$/, { name: 'Antrea' }],
  [/^ovnkube-node$/, { name: 'OVN-Kubernetes' }],
  [/^kube-network-policies$/, { name: 'kube-network-policies' }],
  [/^azure-npm$/, { name: 'Azure NPM', onIpv6: 'drops the whole policy, which leaves egress open' }],
  [/^kube-router$/, KUBE_ROUTER],
  [/^kube-flannel(-ds)?$/, FLANNEL],
  [/^netd$/, { name: "GKE's netd", turnOn: 'turn on network policies for the cluster, or use Dataplane V2' }],
  [/^azure-cns$/, { name: 'Azure CNI', turnOn: 'choose a network policy engine for the cluster, best Cilium' }],
];

function pluginOf(daemonSet: Deployment): Plugin | undefined {
  if (nameOf(daemonSet) === 'aws-node') {
    const isOn = flagOf(daemonSet, 'enable-network-policy') === 'true';
    return { name: 'the VPC CNI', turnOn: isOn ? undefined : 'set enableNetworkPolicy in the add-on vpc-cni' };
  }
  const plugin = BY_DAEMON_SET.find(([pattern]) => pattern.test(nameOf(daemonSet)))?.[1];
  if (plugin === FLANNEL && runsPolicyAgent(daemonSet)) return { name: 'Flannel with kube-network-policies' };
  const isOff = plugin === KUBE_ROUTER && flagOf(daemonSet, 'run-firewall') === 'false';
  return isOff ? { ...plugin, turnOn: 'start it with --run-firewall=true' } : plugin;
}

function runsPolicyAgent({ spec }: Deployment): boolean {
  return spec.template.spec.containers.some(
    ({ name, image = '' }) => name === 'kube-network-policies' || /\/kube-network-policies([:@]|$)/.test(image),
  );
}

/** k3s has kube-router built in, and notes its own arguments on each node. */
function pluginOfK3s(nodes: readonly Node[]): Plugin | undefined {
  const lines = nodes.flatMap(({ metadata }) => metadata.annotations?.['k3s.io/node-args'] ?? []);
  if (lines.length === 0) return undefined;
  const isOff = lines.some((line) => /"--disable-network-policy(=true)?"(?!,"false")/.test(line));
  return { ...KUBE_ROUTER, name: 'k3s', turnOn: isOff ? 'start k3s without --disable-network-policy' : undefined };
}

export async function checkNetworkPlugin(facts: Facts): Promise<Observation> {
  const { enforced, cluster } = facts.installation;
  const all = [...(await facts.daemonSets()).map(pluginOf), pluginOfK3s(await facts.nodes())];
  const plugins = all.filter((plugin) => plugin !== undefined);
  // One plugin may connect the pods, and another filter their packets.
  const enforcing = plugins.filter(({ turnOn }) => !turnOn);
  const [plugin] = [...enforcing, ...plugins];
  if (!plugin)
    throw new Unchecked('found no network plugin that Paddock knows; test the fence with paddock run add --self-test');

  const findings: Mismatch[] = [];
  if (plugin.turnOn) {
    const problem = `${plugin.name} enforces no NetworkPolicy here, so no fence holds${enforced ? ' and every gate fails' : ''}`;
    const then = enforced
      ? 'or do without a fence, with networkPolicy: unenforced'
      : 'then remove networkPolicy: unenforced';
    findings.push({ problem, setting: 'networkPolicy', mend: `${plugin.turnOn}; ${then}` });
  } else if (!enforced) {
    const problem = `${plugin.name} enforces NetworkPolicies, but with networkPolicy: unenforced a task starts without waiting until its policies apply`;
    findings.push({ problem, setting: 'networkPolicy', mend: 'remove networkPolicy: unenforced' });
  }
  for (const { name, onIpv6 } of hasHammerkitForm(cluster) ? enforcing.filter((each) => each.onIpv6) : []) {
    const problem = `the policies have an IPv6 block, at which ${name} ${onIpv6}`;
    findings.push({ problem, setting: 'policyForm', mend: 'remove policyForm: hammerkit' });
  }
  const idle = plugin.blocksAreExternal ? await exceptionsIntoCluster(facts) : [];
  if (idle.length > 0) {
    const problem = `${plugin.name} does not match pods or nodes by their addresses, so these allowedEgress entries open nothing: ${some(idle)}`;
    findings.push({
      problem,
      setting: 'allowedEgress',
      mend: 'name the pods with namespace or caller, in place of cidr',
    });
  }
  return { summary: some(plugins.map(({ name }) => name)), findings };
}
