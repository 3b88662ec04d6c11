// The containers of a task's pod, as its status shows them.
import { GATE_CONTAINER, STEP_PREFIX } from '../../core/containers.js';
import type { ContainerStatus, Pod } from '../../kube/objects.js';
import { containersOf } from '../../kube/tasks.js';

export function gateOf(pod: Pod | undefined): ContainerStatus | undefined {
  return containersOf(pod).find(({ name }) => name === GATE_CONTAINER);
}

/** `step 2`. */
export function stepName({ name }: Pick<ContainerStatus, 'name'>): string {
  return `step ${name.slice(STEP_PREFIX.length)}`;
}
