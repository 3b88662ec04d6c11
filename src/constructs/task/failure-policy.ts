// What a Job does when its pod has failed. The first rule that matches decides; without one, the failure counts.
import { hasGate } from '../../config/shared.js';
import { GATE_CONTAINER, GATE_EXIT, KILLED_EXIT_CODES } from '../../core/containers.js';
import type { k8s } from '../k8s.js';
import type { TaskProps } from './props.js';

type Rule = k8s.PodFailurePolicyRule;

const onGate = (action: string, ...values: number[]): Rule => ({
  action,
  onExitCodes: { containerName: GATE_CONTAINER, operator: 'In', values },
  onPodConditions: [],
});
const onCondition = (action: string, type: string): Rule => ({ action, onPodConditions: [{ type, status: 'True' }] });

/** Only the first match is recorded, and the services, which come before the steps, are killed with every pod. */
const ON_EXIT_CODE: Rule = {
  action: 'FailJob',
  onExitCodes: { operator: 'NotIn', values: KILLED_EXIT_CODES },
  onPodConditions: [],
};

/** A Job without retries would fail without `FailJob` too, but a rule leaves the cause in its status, which outlasts the pod. */
export function failurePolicy({
  installation: { enforced },
  run,
  task,
}: TaskProps): Pick<k8s.JobSpec, 'backoffLimit' | 'podFailurePolicy'> {
  const { onEviction, onFailure, onAny } = task.retries;
  const [afterEviction, afterFailure] = [onEviction + onAny > 0, onFailure + onAny > 0];
  const whenEvicted = afterEviction ? 'Count' : 'FailJob';
  const rules = [
    // No step has run, so another pod may come. Meanwhile its share of the quota is free, which a proxy or a service may need.
    (enforced || task.uses.length > 0) && onGate('Ignore', GATE_EXIT.helperNotReady),
    onCondition(whenEvicted, 'DisruptionTarget'),
    // How Kueue marks a pod that it preempts.
    run.caller.queue !== undefined && onCondition(whenEvicted, 'TerminationTarget'),
    !afterFailure && ON_EXIT_CODE,
    // Any other pod that had a node: one that timed out, ran out of memory or was deleted.
    !afterFailure && afterEviction && onCondition('FailJob', 'PodScheduled'),
    afterFailure &&
      hasGate(enforced, run, task) &&
      onGate('FailJob', GATE_EXIT.pastStartBy, GATE_EXIT.policiesNotEnforced, GATE_EXIT.noDns),
  ];
  return {
    backoffLimit: onEviction + onFailure + onAny,
    podFailurePolicy: { rules: rules.filter((rule) => rule !== false) },
  };
}
