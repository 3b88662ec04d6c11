// Blockers that show only in tasks: a gate that fails, a node that does not answer, and a proxy that has
// changed its address.
import pMap from 'p-map';
import { groupBy } from '../../core/collections.js';
import { STEP_PREFIX } from '../../core/containers.js';
import { SERVICES } from '../../core/kinds.js';
import { sharedServiceName } from '../../core/names.js';
import { compareText, someOf } from '../../core/text.js';
import { REQUESTS_AT_ONCE } from '../../kube/client.js';
import { containersOf } from '../../kube/tasks.js';
import { servicesUsedBy } from '../../manifests/job.js';
import { metadataMap } from '../../manifests/pod.js';
import { gateOf } from '../runs/containers.js';
import { lostNodeAdvice } from '../runs/lost-node.js';
import type { Blocker, StatusContext } from './check.js';
import type { ScheduleStatus } from './schedules.js';

const GATE_FAULTS = [
  {
    reason: 'policies-not-enforced',
    code: 'policies-not-enforced',
    since:
      "a connection succeeds that the NetworkPolicies forbid; check that the network plugin enforces NetworkPolicies and that deniedEgress covers the pods' addresses, or set networkPolicy: unenforced to run without a fence",
  },
  {
    reason: 'no-dns',
    code: 'dns-unreachable',
    since: "no name resolves; unless the cluster's DNS is down, run paddock doctor and set clusterDns as it says",
  },
] as const;

/** A caller's latest gate counts, so that an old failure is no blocker once a later task has passed. */
export function gateBlockers({ installation, runs, commands }: StatusContext): Blocker[] {
  if (!installation.enforced) return [];
  const gates = runs.flatMap(({ caller, id, status }) =>
    status.tasks.flatMap(({ name, state, reason, objects }) => {
      const pod = objects?.pods.at(-1);
      const fault = GATE_FAULTS.find((each) => each.reason === reason?.code);
      if (!objects || !(fault || state === 'succeeded' || gateOf(pod)?.state?.terminated?.exitCode === 0)) return [];
      // An open pod and a limited one test different policies.
      const network = pod?.metadata.labels?.[installation.keys.network];
      const at = (pod ?? objects.job).metadata.creationTimestamp;
      return [{ group: `${caller.name} ${network}`, caller, id, name, fault, at }];
    }),
  );
  gates.sort((a, b) => compareText(a.at, b.at) || Number(!!a.fault) - Number(!!b.fault));
  const latest = [...groupBy(gates, ({ group }) => group).values()].flatMap((own) => own.slice(-1));
  return [...groupBy(latest, ({ fault }) => fault)].flatMap(([fault, failures]) => {
    if (!fault) return [];
    const [first] = failures;
    const callers = someOf([...new Set(failures.map(({ caller }) => caller.name))]);
    const message = `tasks of ${callers} fail at the gate, the first container of their pods, since ${fault.since}`;
    const next = commands.paddock('logs', `${first.caller.name}/${first.id}`, '--task', first.name);
    return [{ code: fault.code, message, next }];
  });
}

export function nodeBlockers({ runs, commands }: StatusContext, schedules: readonly ScheduleStatus[]): Blocker[] {
  const held = [
    ...runs.flatMap(({ caller, id, status }) =>
      status.tasks.flatMap(({ lostNode }) =>
        lostNode ? { ...lostNode, effect: `${caller.name}/${id} cannot end` } : [],
      ),
    ),
    ...schedules.flatMap(({ caller, name, lostNode }) =>
      lostNode ? { ...lostNode, effect: `the schedule ${caller}/${name} starts no more Jobs` } : [],
    ),
  ];
  return [...groupBy(held, ({ name }) => name)].map(([node, own]) => ({
    code: 'node-unreachable',
    message: `the node ${node} ${own[0]?.sign}, so ${someOf([...new Set(own.map(({ effect }) => effect))])}; ${lostNodeAdvice(node)}`,
    next: `${commands.kubectl} describe node ${node}`,
  }));
}

/** A step gets the addresses of its proxy and shared services when it starts. A recreated Service has a new address. */
export async function proxyBlockers({ cluster, installation, runs, commands }: StatusContext): Promise<Blocker[]> {
  const steps = runs.flatMap(({ caller, id, status }) =>
    status.tasks.flatMap(({ name, objects }) => {
      const pod = objects?.pods.at(-1);
      const proxy = pod?.metadata.labels?.[installation.keys.proxy];
      const since = containersOf(pod, STEP_PREFIX).find(({ state }) => state?.running)?.state?.running?.startedAt;
      if (!since) return [];
      const used = [
        ...(proxy ? [proxy] : []),
        ...servicesUsedBy(metadataMap(pod, 'labels'), installation.keys).map(sharedServiceName),
      ];
      return used.map((each) => ({
        namespace: caller.namespace,
        run: `${caller.name}/${id}`,
        name,
        used: each,
        what: each === proxy ? 'proxy' : 'service',
        since,
      }));
    }),
  );
  const look = async ({ namespace, run, name, used, what, since }: (typeof steps)[number]): Promise<Blocker[]> => {
    const service = await cluster.get(SERVICES, { namespace, name: used });
    if (service && service.metadata.creationTimestamp <= since) return [];
    const message = `the task ${name} of ${run} has lost its ${what}, since the Service ${used} was deleted after its step began; cancel the run, and add it under a new id`;
    return [{ code: 'proxy-lost', message, next: commands.paddock('run', 'cancel', run) }];
  };
  return (await pMap(steps, look, REQUESTS_AT_ONCE)).flat();
}
