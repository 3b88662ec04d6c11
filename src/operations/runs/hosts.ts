// The hosts that a run has asked its proxies for, from Squid's log.
import { text } from 'node:stream/consumers';
import { PODS } from '../../core/kinds.js';
import { PROXY_CONTAINER } from '../../core/containers.js';
import { groupBy } from '../../core/collections.js';
import { compareText } from '../../core/text.js';
import { parseTime } from '../../core/time.js';
import type { Pod } from '../../core/api-objects.js';
import { containersOf, hasRun, isFinished } from '../../kube/tasks.js';
import type { TaskStatus } from './state.js';
import type { RunTarget } from './watch.js';

/** When a request ended, how many milliseconds it took, its client, its result and its target. */
const REQUEST = /^(\d+\.\d+) +(\d+) (\S+) (\S+) \d+ [A-Z]+ (\S+)/gm;
/** The clocks of two nodes, and a status that counts whole seconds. */
const SLACK_SECONDS = 2;

export interface HostUse {
  readonly task: string;
  /** As it would stand in an allow list. */
  readonly host: string;
  readonly isRefused: boolean;
  readonly requests: number;
}

export async function hostsAskedFor(target: RunTarget, tasks: readonly TaskStatus[]): Promise<HostUse[]> {
  const { keys } = target.installation;
  const clients = tasks.flatMap(({ name, objects }) => objects?.pods.map((pod) => ({ task: name, pod })) ?? []);
  const asked: Omit<HostUse, 'requests'>[] = [];
  for (const [proxy, own] of groupBy(clients, ({ pod }) => pod.metadata.labels?.[keys.proxy])) {
    if (proxy === undefined) continue;
    const [sinceTime] = own.map(({ pod }) => pod.metadata.creationTimestamp).sort(compareText);
    for (const [, end, took, address, result, url = ''] of (await logOf(target, proxy, sinceTime)).matchAll(REQUEST)) {
      // A tunnel is logged when it closes, which may be long after its pod has ended.
      const client = own.find(({ pod }) => hadAddress(pod, address, Number(end) - Number(took) / 1000));
      // Squid writes this for a connection that brought no request, such as the gate's.
      if (client && !url.startsWith('error:'))
        asked.push({ task: client.task, host: hostOf(url), isRefused: result === 'TCP_DENIED/403' });
    }
  }
  return [...groupBy(asked, ({ task, host, isRefused }) => `${task} ${host} ${isRefused}`)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, same]) => ({ ...same[0], requests: same.length }));
}

async function logOf(
  { cluster, installation: { keys }, namespace }: RunTarget,
  proxy: string,
  sinceTime?: string,
): Promise<string> {
  const pods = await cluster.list(PODS, { namespace, labelSelector: `${keys.network}=proxy,${keys.proxy}=${proxy}` });
  const logs = pods
    .filter((pod) => containersOf(pod, PROXY_CONTAINER).some(hasRun))
    .map(({ metadata }) => text(cluster.stream(PODS, metadata, 'log', { container: PROXY_CONTAINER, sinceTime })));
  return (await Promise.all(logs)).join('\n');
}

/** A pod's address goes to another once it has ended. */
function hadAddress(pod: Pod, address: string | undefined, time: number): boolean {
  const ends = containersOf(pod).map(({ state }) => parseTime(state?.terminated?.finishedAt ?? '') ?? 0);
  const [start = 0, end] = [parseTime(pod.metadata.creationTimestamp), isFinished(pod) ? Math.max(...ends) : Infinity];
  return Boolean(pod.status?.podIPs?.some(({ ip }) => ip === address)) && start <= time && time <= end + SLACK_SECONDS;
}

/** Without the rest of the URL, which may hold a secret. */
function hostOf(url: string): string {
  return url
    .replace(/^\w+:\/\//, '')
    .replace(/[/?#].*/, '')
    .replace(/^.*@/, '')
    .replace(/:(80|443)$/, '');
}
