// Saves what is known of a run before it leaves git, after which the pruner deletes its Jobs and logs.
import { closeSync, copyFileSync, existsSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import type { Pod } from '../core/api-objects.js';
import { FailureError } from '../core/errors.js';
import { formatTime } from '../core/time.js';
import type { Client } from '../kube/client.js';
import { containersOf, hasRun } from '../kube/tasks.js';
import { runJson, taskJson } from './runs/json.js';
import { type LogSink, RunLogs } from './runs/logs.js';
import type { ObservedRun, TaskStatus } from './runs/state.js';

const RESULT = 'result.json';

/** The path includes the time of the run's end, since an id can be used again. */
export function archiveOf(root: string, { caller, id, status }: ObservedRun): string {
  return join(root, caller.name, id, formatTime(status.endedAt ?? 0).replace(/[-:]/g, ''));
}

/**
 * The folder appears whole or not at all. An existing folder is kept, since it may hold logs that the cluster has lost.
 */
export async function archiveRun(cluster: Client, run: ObservedRun, folder: string): Promise<void> {
  if (existsSync(join(folder, RESULT))) return;
  const partial = `${folder}.${process.pid}.partial`;
  mkdirSync(join(partial, 'logs'), { recursive: true });
  try {
    copyFileSync(run.file, join(partial, `run${extname(run.file)}`));
    for (const task of run.status.tasks.filter(({ objects }) => objects?.pods.length)) {
      await saveLog(cluster, task, join(partial, 'logs', `${task.name}.log`));
    }
    const withPods = (task: TaskStatus): object => ({ ...taskJson(task), pods: task.objects?.pods.map(podJson) ?? [] });
    const result = runJson(run.caller.name, run.id, run.status, withPods);
    writeFileSync(join(partial, RESULT), `${JSON.stringify(result, null, 2)}\n`);
    renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** What `paddock logs` prints. It leaves out the services of a task that has started, whose output is not masked. */
async function saveLog(cluster: Client, task: TaskStatus, path: string): Promise<void> {
  const file = openSync(path, 'w');
  const sink: LogSink = {
    line: (_task, helper, text) => writeFileSync(file, `${helper ? `[${helper}] ` : ''}${text}\n`),
    doubt: (name, note) => void sink.line(name, 'paddock', note),
    withheld: (pod, container, answer) => {
      if (isGoneForGood(pod, answer)) return;
      const { namespace, name } = pod.metadata;
      throw new FailureError(
        `the kubelet gives no log of ${container} just now (${answer}); to retire the run without this log, run kubectl -n ${namespace} delete pod ${name}`,
      );
    },
    lost: (_task, error) => {
      throw error;
    },
  };
  await RunLogs.soFar(cluster, sink, [task]).finally(() => closeSync(file));
}

/** Any other failure may be temporary, as when the container runtime restarts. */
function isGoneForGood(pod: Pod, answer: string): boolean {
  return pod.status?.reason === 'Evicted' || answer.includes('no such file or directory');
}

function podJson(pod: Pod): object {
  const { initContainers = [], containers, nodeName } = pod.spec;
  // A status may name the image by another of its tags.
  const images = new Map([...initContainers, ...containers].map(({ name, image }) => [name, image]));
  return {
    name: pod.metadata.name,
    node: nodeName ?? null,
    containers: containersOf(pod)
      .filter(hasRun)
      .map(({ name, imageID, state }) => ({
        name,
        image: images.get(name),
        digest: /\w+:[0-9a-f]{32,}$/.exec(imageID ?? '')?.[0] ?? null,
        startedAt: state?.terminated?.startedAt ?? null,
        endedAt: state?.terminated?.finishedAt ?? null,
        exitCode: state?.terminated?.exitCode ?? null,
      })),
  };
}
