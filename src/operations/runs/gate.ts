// What a gate that did not open has said. Without its pod only the exit code is left.
import { GATE_EXIT } from '../../core/containers.js';
import type { ContainerState, Pod } from '../../core/api-objects.js';
import { gateOf } from './containers.js';
import type { Reason } from './reason.js';

export function closedGate(exit: ContainerState['terminated']): Reason | undefined {
  const { exitCode, message = '' } = exit ?? {};
  if (exitCode === GATE_EXIT.pastStartBy) {
    return { code: 'past-start-by', detail: `its turn came after ${/\((.*?)\)/.exec(message)?.[1] ?? 'that time'}` };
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
export function closedHelperGate(pod: Pod): Reason | undefined {
  const { state, lastState } = gateOf(pod) ?? {};
  return closedGate(state?.terminated ?? lastState?.terminated);
}
