// Whether pods find a node, and what they find there.
import type { Caller, Pool } from '../../config/model.js';
import type { Node } from '../../core/api-objects.js';
import { SAFE_TO_EVICT } from '../../core/pod-metadata.js';
import { DEFAULT_POOL } from '../../core/schema/caller-settings.js';
import { count } from '../../core/text.js';
import { hasLabels } from '../../kube/ownership.js';
import { type Facts, type Mismatch, nameOf, type Observation, RUNTIME_CLASSES, some } from './check.js';
import { platformOf } from './platform.js';

const GKE_METADATA_SERVER = 'iam.gke.io/gke-metadata-server-enabled';

const isAutopilot = (node: Node): boolean => nameOf(node).startsWith('gk3-');

function isSelected({ metadata }: Node, pool: Pool = {}): boolean {
  return hasLabels(metadata.labels, { 'kubernetes.io/os': 'linux', ...pool.nodeSelector });
}

/** Kubernetes' own taints come and go with a node's health, and do not count. */
function untolerated({ spec: { taints = [] } }: Node, { tolerations = [] }: Pool = {}): string[] {
  return taints
    .filter(({ key, effect }) => effect !== 'PreferNoSchedule' && !key.startsWith('node.kubernetes.io/'))
    .filter(
      (taint) =>
        !tolerations.some(
          ({ key, operator, value, effect }) =>
            (!key || key === taint.key) &&
            (!effect || effect === taint.effect) &&
            (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
        ),
    )
    .map(({ key }) => key);
}

function admits(node: Node, pool: Pool | undefined): boolean {
  return isSelected(node, pool) && untolerated(node, pool).length === 0;
}

export async function checkPools(facts: Facts): Promise<Observation> {
  const { pools } = facts.installation;
  const nodes = await facts.nodes();
  const usesDefault = facts.callers.some(({ allowedPools }) => allowedPools.includes(DEFAULT_POOL));
  const sizes = [...new Set([...(usesDefault ? [DEFAULT_POOL] : []), ...pools.keys()])].map((name) => ({
    name,
    size: nodes.filter((node) => admits(node, pools.get(name))).length,
  }));
  return {
    summary: some(sizes.map(({ name, size }) => `${name} has ${count(size, 'node')}`)) || 'none',
    findings: sizes.filter(({ size }) => size === 0).map(({ name }) => emptyPool(name, pools.get(name), nodes)),
  };
}

function emptyPool(name: string, pool: Pool | undefined, nodes: readonly Node[]): Mismatch {
  const taints = some(nodes.filter((node) => isSelected(node, pool)).flatMap((node) => untolerated(node, pool)));
  const setting = `pools.${name}.${taints ? 'tolerations' : 'nodeSelector'}`;
  return taints
    ? { problem: `the nodes of the pool ${name} have the taints ${taints}`, setting, mend: `add those to ${setting}` }
    : {
        problem: `the pool ${name} matches no node`,
        setting,
        mend: `correct ${setting}, unless an autoscaler makes such nodes on demand`,
      };
}

export async function checkRuntimeClasses({ installation, cluster }: Facts): Promise<Observation> {
  const wanted = [...installation.pools].flatMap(([pool, { runtimeClass }]) =>
    runtimeClass ? [{ setting: `pools.${pool}.runtimeClass`, runtimeClass }] : [],
  );
  if (wanted.length === 0) return { summary: 'no pool names one', findings: [] };
  const present = (await cluster.listMetadata(RUNTIME_CLASSES)).map(nameOf);
  const findings = wanted
    .filter(({ runtimeClass }) => !present.includes(runtimeClass))
    .map(({ setting, runtimeClass }) => ({
      problem: `there is no RuntimeClass ${runtimeClass}, so its pods are refused`,
      setting,
      mend: `install it, or change ${setting}`,
    }));
  return { summary: some(present) || 'none', findings };
}

export async function checkLockTopology(facts: Facts): Promise<Observation> {
  const key = facts.installation.cluster.lockTopologyKey;
  const nodes = await facts.linuxNodes();
  const without = nodes.filter(({ metadata }) => metadata.labels?.[key] === undefined).map(nameOf);
  const values = [...new Set(nodes.flatMap(({ metadata }) => metadata.labels?.[key] ?? []))];
  const flaws = [
    ...(without.length > 0 ? [`${key} is missing on ${some(without)}`] : []),
    ...(values.length > 1 ? [`${key} has ${values.length} values`] : []),
  ];
  const findings = flaws.map((flaw) => ({
    problem: `${flaw}, so two runs could use one kept claim at the same time`,
    setting: 'lockTopologyKey',
    mend: 'set lockTopologyKey to a label that has one value on all nodes',
  }));
  return { summary: `${key}: ${some(values) || 'on no node'}`, findings };
}

/** On a GKE node without Workload Identity, the identity endpoint's address leads to the node's own metadata server. */
export async function checkWorkloadIdentity(facts: Facts): Promise<Observation> {
  const { cluster, pools } = facts.installation;
  const callers = facts.callers.filter(({ accounts }) => accounts.length > 0);
  if (callers.length === 0) return { summary: 'no caller has accounts', findings: [] };
  if (cluster.identityEndpoints.length === 0) return { summary: 'no endpoint is opened', findings: [] };
  if (cluster.platform !== 'gke' && (await platformOf(facts)) !== 'gke') {
    return { summary: 'needs a check only on GKE', findings: [] };
  }
  // Autopilot always has it.
  const bare = (await facts.linuxNodes()).filter(
    (node) => node.metadata.labels?.[GKE_METADATA_SERVER] !== 'true' && !isAutopilot(node),
  );
  const nodesOf = ({ server, allowedPools }: Caller): Node[] =>
    bare.filter((node) => server || allowedPools.some((name) => admits(node, pools.get(name))));
  const exposed = callers.filter((caller) => nodesOf(caller).length > 0);
  const finding = {
    problem: `a task of ${some(exposed.map(({ name }) => name))} with an account can get the node's own credentials on ${some(exposed.flatMap(nodesOf).map(nameOf))}`,
    setting: 'pools',
    mend: `turn on Workload Identity for those nodes, or add ${GKE_METADATA_SERVER}: 'true' to each pool's nodeSelector`,
  };
  return {
    summary: `${count(bare.length, 'node')} without Workload Identity`,
    findings: exposed.length > 0 ? [finding] : [],
  };
}

export async function checkAutopilot(facts: Facts): Promise<Observation> {
  if (!(await facts.nodes()).some(isAutopilot)) return { summary: 'it is not GKE Autopilot', findings: [] };
  const { pools } = facts.installation;
  const pinned = facts.callers.filter(({ allowedPools, podAnnotations }) =>
    allowedPools.some((name) => ({ ...podAnnotations, ...pools.get(name)?.podAnnotations })[SAFE_TO_EVICT] !== 'true'),
  );
  const finding = {
    problem: `Autopilot refuses a pod that has affinity and is not safe to evict, so it refuses the tasks of ${some(pinned.map(({ name }) => name))} that use keep or needs`,
    setting: 'podAnnotations',
    mend: `add ${SAFE_TO_EVICT}: 'true' to podAnnotations`,
  };
  return { summary: 'it is GKE Autopilot', findings: pinned.length > 0 ? [finding] : [] };
}
