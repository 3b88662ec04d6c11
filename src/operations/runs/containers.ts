// The containers of a task's pod, as its status shows them.
import type { ContainerState, ContainerStatus, Pod } from '../../core/api-objects.js';
import {
  ARTIFACTS_CONTAINER,
  CHECKOUT_CONTAINER,
  GATE_CONTAINER,
  GATE_EXIT,
  IF_CONTAINER,
  SECRET_PREFIX,
  SERVICE_PREFIX,
  STEP_PREFIX,
  UNCHANGED_CONTAINER,
} from '../../core/containers.js';
import { containersOf } from '../../kube/tasks.js';
import type { Reason } from './reason.js';

const WORK = [CHECKOUT_CONTAINER, SECRET_PREFIX, IF_CONTAINER, UNCHANGED_CONTAINER, STEP_PREFIX, ARTIFACTS_CONTAINER];

/** Whether it does the task's own work, unlike the gate and the services. */
export function isWork({ name }: Pick<ContainerStatus, 'name'>): boolean {
  return WORK.some((start) => name.startsWith(start));
}

export function gateOf(pod: Pod | undefined): ContainerStatus | undefined {
  return containersOf(pod).find(({ name }) => name === GATE_CONTAINER);
}

const NAMES: Readonly<Record<string, string>> = {
  [GATE_CONTAINER]: 'the gate',
  [CHECKOUT_CONTAINER]: 'the checkout',
  [IF_CONTAINER]: 'its if',
  [ARTIFACTS_CONTAINER]: 'the upload',
};

/** Such as `step 2` or `the service db`. */
export function describeContainer(container: string): string {
  if (container.startsWith(STEP_PREFIX)) return `step ${container.slice(STEP_PREFIX.length)}`;
  if (container.startsWith(SERVICE_PREFIX)) return `the service ${container.slice(SERVICE_PREFIX.length)}`;
  return NAMES[container] ?? `the container ${container}`;
}

/** Why the gate container failed. Once the pod is gone, only the exit code is known. */
export function gateFailure(exit: ContainerState['terminated']): Reason | undefined {
  const { exitCode, message = '' } = exit ?? {};
  if (exitCode === GATE_EXIT.pastStartBy) {
    return { code: 'past-start-by', detail: `its pod started after ${/\((.*?)\)/.exec(message)?.[1] ?? 'that time'}` };
  }
  if (exitCode === GATE_EXIT.helperNotReady) return { code: 'helper-not-ready', detail: message };
  if (exitCode === GATE_EXIT.noDns) {
    return {
      code: 'no-dns',
      detail: message || 'no name resolves; unless DNS is down, set clusterDns in paddock.yaml',
    };
  }
  if (exitCode !== GATE_EXIT.policiesNotEnforced) return undefined;
  const detail =
    message.replace(/^network policies are not enforced: /, '') ||
    'a forbidden connection still worked; to run without a fence, set networkPolicy: unenforced';
  return { code: 'policies-not-enforced', detail };
}

/** Unlike a task's, the gate of a proxy or a shared service starts again in the same pod. */
export function helperGateFailure(pod: Pod): Reason | undefined {
  const { state, lastState } = gateOf(pod) ?? {};
  return gateFailure(state?.terminated ?? lastState?.terminated);
}
