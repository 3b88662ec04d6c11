import { Construct } from 'constructs';
import { hasGate } from '../../config/shared.js';
import { GATE_CONTAINER, GATE_EXIT, KILLED_EXIT_CODES } from '../../core/containers.js';
import { FOLDERS } from '../../core/folders.js';
import { jobName } from '../../core/names.js';
import { TASK_METADATA } from '../../core/pod-metadata.js';
import { syncAnnotations } from '../../core/sync-options.js';
import { formatTime } from '../../core/time.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addWorkload } from '../object.js';
import { podMetadata, podSpecBase } from '../pod/base.js';
import { poolPatch } from '../pod/patch.js';
import { artifactsContainer, artifactsUrl } from './artifacts.js';
import { checkoutAnnotations, checkoutContainer, checkoutVolumes } from './checkout.js';
import { doneContainer } from './done.js';
import { affinity, gate, networkFields, podLabels, podSecurity, runLabels } from './pod.js';
import type { TaskProps } from './props.js';
import { RUNNER_VOLUMES, toolsContainer } from './runner.js';
import { SecretFiles } from './secret-files.js';
import { serviceContainers } from './sidecars.js';
import { stepContainers } from './steps.js';
import { unchangedContainer } from './unchanged.js';
import { volumes } from './volumes.js';
import { workspaceContainer } from './workspace.js';

const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

/** One task. It has no TTL: Argo CD creates a missing Job again, and it would run twice. */
export class TaskJob extends Construct {
  constructor(scope: Construct, id: string, props: TaskProps) {
    super(scope, id);
    const { installation, run, task } = props;
    const { keys } = installation;

    addWorkload(this, 'job', k8s.KubeJob, {
      metadata: metadata(installation, {
        name: jobName(run.id, task.name),
        namespace: run.caller.namespace,
        labels: runLabels(props),
        annotations: {
          ...syncAnnotations(FOLDERS.runs.holds.job, task.depth),
          [keys.tasks]: run.tasks.map(({ name }) => name).join(','),
          ...(run.startBy !== undefined && { [keys.startBy]: formatTime(run.startBy) }),
        },
      }),
      spec: () => jobSpec(props),
      patch: poolPatch(task.pool, 'spec', 'template'),
    });
  }
}

export function jobSpec(props: TaskProps): k8s.JobSpec {
  return { ...failurePolicy(props), template: podTemplate(props) };
}

function podTemplate(props: TaskProps): k8s.PodTemplateSpec {
  const { installation, run, task } = props;
  const base = { naming: installation, caller: run.caller, pool: task.pool, marks: TASK_METADATA };
  const secrets = new SecretFiles(props);
  const services = serviceContainers(props, secrets);
  const steps = stepContainers(props, secrets);
  const lastStep = steps.at(-1) as k8s.Container;
  return {
    metadata: podMetadata(base, podLabels(props), {
      [DEFAULT_CONTAINER]: lastStep.name,
      // On the pod template, which Argo CD never updates. It would update an annotation of the Job itself.
      [installation.keys.definition]: run.definition,
      ...(task.artifacts && { [installation.keys.artifacts]: artifactsUrl(task.artifacts, props) }),
      ...checkoutAnnotations(props),
    }),
    spec: {
      ...podSpecBase(base, task.account),
      restartPolicy: 'Never',
      // Set on the pod, since a Job's deadline would also count the time in the queue.
      activeDeadlineSeconds: task.timeout,
      // Kueue would add this itself. Where it is missing or passes over the namespace, no task runs outside its budget.
      schedulingGates: run.caller.queue && [{ name: 'kueue.x-k8s.io/admission' }],
      ...networkFields(props),
      securityContext: podSecurity(props),
      affinity: affinity(props),
      hostAliases:
        task.services.length > 0 ? [{ ip: '127.0.0.1', hostnames: task.services.map(({ name }) => name) }] : undefined,
      // Init containers run in order and stop at the first failure, as steps must.
      initContainers: [
        ...gate(props),
        ...workspaceContainer(props),
        toolsContainer(props),
        ...checkoutContainer(props),
        ...secrets.containers,
        ...unchangedContainer(props),
        ...services,
        ...steps,
        ...artifactsContainer(props),
      ],
      containers: [doneContainer(props)],
      volumes: [...volumes(props), ...secrets.volumes, ...checkoutVolumes(props), ...RUNNER_VOLUMES],
    },
  };
}

type Rule = k8s.PodFailurePolicyRule;

const onGate = (action: string, ...values: number[]): Rule => ({
  action,
  onExitCodes: { containerName: GATE_CONTAINER, operator: 'In', values },
  onPodConditions: [],
});
const onCondition = (action: string, type: string): Rule => ({ action, onPodConditions: [{ type, status: 'True' }] });

/** Kubernetes records only the first container that matches. Sidecars come first and are always killed, so skip those codes. */
const ON_EXIT_CODE: Rule = {
  action: 'FailJob',
  onExitCodes: { operator: 'NotIn', values: KILLED_EXIT_CODES },
  onPodConditions: [],
};

/**
 * What a Job does when its pod has failed. The first rule that matches decides; without one, the failure counts.
 * A Job without retries needs no `FailJob`, but the rule records the cause in the Job's status, which outlasts the pod.
 */
function failurePolicy({
  installation: { enforced },
  run,
  task,
}: TaskProps): Pick<k8s.JobSpec, 'backoffLimit' | 'podFailurePolicy'> {
  const { onEviction, onFailure, onAny } = task.retries;
  const [afterEviction, afterFailure] = [onEviction + onAny > 0, onFailure + onAny > 0];
  const whenEvicted = afterEviction ? 'Count' : 'FailJob';
  const rules = [
    // No step has run yet, so a new pod is safe. Ending this one also frees quota that the proxy or service may need.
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
