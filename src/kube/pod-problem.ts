// Finds what is wrong with a task's pod. A Job's status says little about that, so the pruner copies the result into
// an annotation of the Job, which outlasts the pod.
import type { ContainerState, ContainerStatus, Job, Pod } from '../core/api-objects.js';
import {
  DONE_CONTAINER,
  IF_CONTAINER,
  MESSAGES,
  SECRET_PREFIX,
  SERVICE_PREFIX,
  STEP_PREFIX,
} from '../core/containers.js';
import type { PrunerKeys } from '../core/labels.js';
import { parseTime } from '../core/time.js';
import { STOPPED_BY_KUEUE } from './kueue.js';
import { containersOf, hasRun, isFinished, trueCondition } from './tasks.js';

export interface PodProblem {
  /** `pending`: the pod waits for a node, or the container waits to start. `refused`: there is no pod. */
  readonly kind: 'pending' | 'refused' | 'out-of-memory' | 'node-restart' | 'timeout' | 'exit';
  readonly pod: string;
  readonly container?: string;
  /** Of a timeout: the container was running, and not waiting to start. */
  readonly ran?: boolean;
  readonly exitCode?: number;
  /** Why it waits or has ended, in the words of the scheduler or the kubelet. */
  readonly reason?: string;
  readonly message?: string;
  /** Of a pull that fails, or a refusal: the ISO time of the first failure that the pruner knows of. */
  readonly since?: string;
}

export const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'ErrImageNeverPull', 'InvalidImageName'];
const STARTING_REASONS = ['ContainerCreating', 'PodInitializing', 'CrashLoopBackOff'];

export function podProblemOf(pod: Pod): PodProblem | undefined {
  const { metadata, status } = pod;
  const about = (kind: PodProblem['kind'], at?: ContainerStatus): PodProblem => ({
    kind,
    pod: metadata.name,
    container: at?.name,
  });
  const killed = killedForMemory(pod);
  if (killed) return about('out-of-memory', killed);

  const containers = containersOf(pod);
  // How containerd reports a container that it does not find again.
  const lost = containers.findLast(
    ({ state }) => state?.terminated?.exitCode === 255 && state.terminated.reason === 'Unknown',
  );
  if (lost && isFinished(pod)) return about('node-restart', lost);

  const stuck = containers.find(
    ({ state }) => state?.waiting?.reason && !STARTING_REASONS.includes(state.waiting.reason),
  );
  const { reason, message } = stuck?.state?.waiting ?? {};
  if (status?.reason === 'DeadlineExceeded') {
    if (stuck) return { ...about('timeout', stuck), reason, message };
    const at = whereTimedOut(pod);
    return { ...about('timeout', at), ran: at && hasRun(at) };
  }
  if (isFinished(pod)) return failedContainer(pod);
  if (stuck) return { ...about('pending', stuck), reason, message };
  const refusal = status?.conditions?.find((each) => each.type === 'PodScheduled' && each.status === 'False');
  return { ...about('pending'), reason: refusal?.reason, message: refusal?.message };
}

/** The kubelet starts nothing after a container that was killed for memory, even where that has exited with 0. */
function killedForMemory(pod: Pod): ContainerStatus | undefined {
  return containersOf(pod).find(({ name, state }, index, all) => {
    const { exitCode, reason, message } = state?.terminated ?? {};
    if (name.startsWith(SERVICE_PREFIX)) return false;
    if (exitCode === 137 && message?.trim() === MESSAGES.outOfMemory) return true;
    const next = all[index + 1];
    return reason === 'OOMKilled' && (exitCode !== 0 || (next !== undefined && !hasRun(next)));
  });
}

/** The first container that has failed by itself. Services are always killed at the end, and an eviction kills all. */
function failedContainer(pod: Pod): PodProblem | undefined {
  if (pod.status?.reason === 'Evicted' || trueCondition(pod, 'DisruptionTarget', STOPPED_BY_KUEUE)) return undefined;
  const exitOf = (container?: ContainerStatus): ContainerState['terminated'] => container?.state?.terminated;
  const containers = containersOf(pod).filter(
    (each) => !each.name.startsWith(SERVICE_PREFIX) && exitOf(each)?.containerID,
  );
  const failed = containers.find((each) => exitOf(each)?.exitCode);
  const exit = exitOf(failed);
  if (!failed || !exit) return undefined;

  // Where the task went on after a failure, `done` names the container that it came from.
  const origin =
    (failed.name === DONE_CONTAINER && containers.find(({ name }) => name === exit.message?.trim())) || failed;
  const { reason, message = '' } = exitOf(origin) ?? {};
  // A step or a secret's provider can write any message, so theirs are left out. The runner's only repeats the code.
  const isOwn =
    reason === 'StartError' ||
    ![STEP_PREFIX, IF_CONTAINER, SECRET_PREFIX].some((start) => origin.name.startsWith(start));
  const said = isOwn && !message.startsWith(MESSAGES.failed) ? message.trim() : undefined;
  return {
    kind: 'exit',
    pod: pod.metadata.name,
    container: origin.name,
    exitCode: exit.exitCode,
    reason,
    message: said,
  };
}

/** The last container that has run. If that container finished before the deadline, the one after it. */
function whereTimedOut(pod: Pod): ContainerStatus | undefined {
  const containers = containersOf(pod);
  const index = containers.findLastIndex(hasRun);
  const last = containers[index];
  if (!last) return containers[0];
  const { exitCode, finishedAt = '' } = last.state?.terminated ?? {};
  const deadline = (parseTime(pod.status?.startTime ?? '') ?? 0) + (pod.spec.activeDeadlineSeconds ?? 0);
  const hadDone = last.name.startsWith(SERVICE_PREFIX)
    ? !pod.spec.initContainers?.find(({ name }) => name === last.name)?.startupProbe
    : exitCode === 0 && (parseTime(finishedAt) ?? Infinity) < deadline;
  return (hadDone && containers[index + 1]) || last;
}

/** Whoever can write in the namespace can set the annotation, so only fields of the right type are taken. */
export function recordedProblem({ metadata }: Job, keys: PrunerKeys): PodProblem | undefined {
  try {
    const note = JSON.parse(metadata.annotations?.[keys.trouble] ?? '') as PodProblem;
    const isText = (value: unknown): boolean => typeof value === 'string';
    const { ran: _ran, exitCode = 0, ...texts } = note;
    return note.kind && note.pod && Number.isInteger(exitCode) && Object.values(texts).every(isText) ? note : undefined;
  } catch {
    return undefined;
  }
}
