// The logs of a run: its tasks side by side, and the steps of each in order.
import { GATE_CONTAINER, GATE_EXIT, SERVICE_PREFIX, STEP_PREFIX } from '../../core/containers.js';
import { FailureError, NoAnswerError } from '../../core/errors.js';
import type { Client } from '../../kube/client.js';
import type { ContainerStatus, Pod } from '../../core/api-objects.js';
import { containersOf, hasRun, hasStarted } from '../../kube/tasks.js';
import { readLog, rotationNote } from './container-log.js';
import { gateOf, isWork } from './containers.js';
import { isOver, type TaskStatus } from './state.js';

export interface LogSink {
  /** `helper` names a container that is no step. */
  line(task: string, helper: string | undefined, text: string): void | Promise<void>;
  lost(task: string, error: Error): void;
  /** Called when the kubelet sends an error text instead of a log, before that text goes to `line`. */
  withheld?(pod: Pod, container: string, answer: string): void;
  /** For a log that may lack its start. */
  doubt(task: string, note: string): void;
}

interface Queue {
  last: Promise<void>;
}

export class RunLogs {
  private readonly begun = new Set<string>();
  private readonly queues = new Map<string, Queue>();
  private readonly common: Queue = { last: Promise.resolve() };
  private isClosing = false;

  constructor(
    private readonly cluster: Client,
    private readonly sink: LogSink,
    private readonly options: { readonly follow: boolean; readonly signal: AbortSignal },
  ) {}

  /** Reads what is there, and ends. */
  static soFar(cluster: Client, sink: LogSink, tasks: readonly TaskStatus[]): Promise<void> {
    const logs = new RunLogs(cluster, sink, { follow: false, signal: new AbortController().signal });
    logs.add(tasks);
    return logs.close();
  }

  /** Starts to read each container that has run since the last call. */
  add(tasks: readonly TaskStatus[]): void {
    for (const task of tasks) {
      const pods = task.objects?.pods ?? [];
      const attempts = pods.filter(
        (pod) => pod === pods.at(-1) || gateOf(pod)?.state?.terminated?.exitCode !== GATE_EXIT.helperNotReady,
      );
      for (const [index, pod] of attempts.entries()) {
        // Where no step gets to run, the gate and the services are all that can say why.
        const withHelpers = !hasStarted(pod) && (isOver(task) || !this.options.follow);
        const containers = containersOf(pod).filter(
          (each) => hasRun(each) && (withHelpers || isWork(each) || isFailedHelper(each)),
        );
        if (containers.length > 0 && task.attempts !== undefined) {
          const heading = attemptName(task.attempts, index, attempts.length);
          this.once(task, pod.metadata.uid, () => this.sink.line(task.name, 'paddock', heading));
        }
        for (const each of containers)
          this.once(task, `${pod.metadata.uid}/${each.name}`, () => this.read(task.name, pod, each));
      }
    }
  }

  private once(task: TaskStatus, key: string, work: () => void | Promise<void>): void {
    if (this.begun.has(key)) return;
    this.begun.add(key);
    const queue = this.queueOf(task);
    queue.last = queue.last.then(work);
  }

  /** Waits for all that was added. */
  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.all([...this.queues.values()].map(({ last }) => last));
  }

  /** Each task that is followed has its own queue. All other tasks share one, so their logs do not interleave. */
  private queueOf(task: TaskStatus): Queue {
    const isLive = this.options.follow && !isOver(task);
    const queue = this.queues.get(task.name) ?? (isLive ? { last: this.common.last } : this.common);
    this.queues.set(task.name, queue);
    return queue;
  }

  private async read(task: string, pod: Pod, status: ContainerStatus): Promise<void> {
    const container = status.name;
    const { follow, signal } = this.options;
    const isStep = container.startsWith(STEP_PREFIX);
    const isFollowed = follow && isWork({ name: container }) ? () => !this.isClosing : undefined;
    const request = { cluster: this.cluster, pod, container, isFollowed, signal };
    let hasLog = true;
    try {
      const extent = await readLog(request, (line, isFromKubelet) => {
        if (!isFromKubelet) return this.sink.line(task, isStep ? undefined : container, line);
        hasLog = false;
        this.sink.withheld?.(pod, container, line);
        return this.sink.line(task, 'paddock', `the kubelet gives no log of ${container}: ${line}`);
      });
      const note = isStep && hasLog && rotationNote(status, extent);
      if (note) this.sink.doubt(task, note);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof FailureError || error instanceof NoAnswerError)) throw error;
      this.sink.lost(task, error);
    }
  }
}

/** A service is killed with every pod, so its exit code says nothing. */
function isFailedHelper({ name, state }: ContainerStatus): boolean {
  return !name.startsWith(SERVICE_PREFIX) && name !== GATE_CONTAINER && Boolean(state?.terminated?.exitCode);
}

/** An evicted pod is gone with its log, and the pods that remain then cannot all be numbered. */
function attemptName(attempts: number, index: number, pods: number): string {
  if (pods === attempts) return `attempt ${index + 1}`;
  return index === pods - 1 ? `the latest of ${attempts} attempts; an evicted one leaves no log` : 'an earlier attempt';
}
