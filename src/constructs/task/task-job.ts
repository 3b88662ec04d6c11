import { Construct } from 'constructs';
import type { Flow } from '../../config/model.js';
import { hasGate } from '../../config/shared.js';
import {
  DONE_CONTAINER,
  FLOW_EXIT,
  GATE_CONTAINER,
  GATE_EXIT,
  INDEX,
  KILLED_EXIT_CODES,
  SKIP_CONTAINER,
  WORKSPACE_CONTAINER,
} from '../../core/containers.js';
import { fieldsAt } from '../../core/fields.js';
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
import { conditionContainer, stepContainers } from './steps.js';
import { unchangedContainer } from './unchanged.js';
import { volumes } from './volumes.js';
import { skipContainer, workspaceContainer } from './workspace.js';

const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

const ON_FIRST_SUCCESS = { rules: [{ succeededCount: 1 }] };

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
      patch: (manifest) => {
        const job = poolPatch(task.pool, 'spec', 'template')?.(manifest) ?? manifest;
        // The generated class is older than this field, and would drop it.
        return task.flow ? { ...job, spec: { successPolicy: ON_FIRST_SUCCESS, ...fieldsAt(job, 'spec') } } : job;
      },
    });
  }
}

export function jobSpec(props: TaskProps): k8s.JobSpec {
  const {
    retries: { onEviction, onFailure, onAny },
    flow,
  } = props.task;
  const retries = onEviction + onFailure + onAny;
  return {
    ...(flow ? indexes(flow, retries) : { backoffLimit: retries }),
    podFailurePolicy: { rules: failureRules(props) },
    template: podTemplate(props),
  };
}

/** The indexes get their pods one after another, since `parallelism` is 1. It stays unset, for a cancel to set it. */
function indexes({ outlivesFailure }: Flow, retries: number): Omit<k8s.JobSpec, 'template'> {
  const last = outlivesFailure ? INDEX.otherFailure : INDEX.skipped;
  // One index never runs. A Job whose indexes have all ended fails if any has, whatever its successPolicy.
  const completions = last + 2;
  return {
    completionMode: 'Indexed',
    completions,
    maxFailedIndexes: last,
    backoffLimitPerIndex: retries,
    // Never reached, unless a cancel lowers it.
    backoffLimit: completions * (retries + 1),
  };
}

function podTemplate(props: TaskProps): k8s.PodTemplateSpec {
  const { installation, run, task } = props;
  const base = { naming: installation, caller: run.caller, pool: task.pool, marks: TASK_METADATA };
  const secrets = new SecretFiles(props);
  const services = serviceContainers(props, secrets);
  const condition = conditionContainer(props, secrets);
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
        ...condition,
        ...skipContainer(props),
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

const onExit = (action: string, containerName: string, ...values: number[]): Rule => ({
  action,
  onExitCodes: { containerName, operator: 'In', values },
  onPodConditions: [],
});
const onCondition = (action: string, type: string): Rule => ({ action, onPodConditions: [{ type, status: 'True' }] });

/** Kubernetes records only the first container that matches. Sidecars come first and are always killed, so skip those codes. */
const ON_EXIT_CODE: Omit<Rule, 'action'> = {
  onExitCodes: { operator: 'NotIn', values: KILLED_EXIT_CODES },
  onPodConditions: [],
};

/**
 * What a Job does when its pod has failed. The first rule that matches decides; without one, the failure counts.
 * A Job without retries needs no `FailJob`, but the rule records the cause in the Job's status, which outlasts the pod.
 */
function failureRules({ installation: { enforced }, run, task }: TaskProps): Rule[] {
  const { onEviction, onFailure, onAny } = task.retries;
  const [afterEviction, afterFailure] = [onEviction + onAny > 0, onFailure + onAny > 0];
  const { flow, condition } = task;
  const fail = flow?.outlivesFailure ? 'FailIndex' : 'FailJob';
  const whenEvicted = afterEviction ? 'Count' : fail;
  const rules = [
    // No step has run yet, so a new pod is safe. Ending this one also frees quota that the proxy or service may need.
    (enforced || task.uses.length > 0) && onExit('Ignore', GATE_CONTAINER, GATE_EXIT.helperNotReady),
    flow !== undefined && onExit('FailIndex', WORKSPACE_CONTAINER, FLOW_EXIT.nextIndex),
    condition !== undefined && onExit('FailIndex', SKIP_CONTAINER, FLOW_EXIT.nextIndex),
    flow?.carriesVerdict === true && onExit('FailJob', DONE_CONTAINER, FLOW_EXIT.runFailed),
    onCondition(whenEvicted, 'DisruptionTarget'),
    // How Kueue marks a pod that it preempts.
    run.caller.queue !== undefined && onCondition(whenEvicted, 'TerminationTarget'),
    !afterFailure && { action: fail, ...ON_EXIT_CODE },
    // Any other pod that had a node: one that timed out, ran out of memory or was deleted.
    !afterFailure && afterEviction && onCondition(fail, 'PodScheduled'),
    afterFailure &&
      hasGate(enforced, run, task) &&
      onExit(fail, GATE_CONTAINER, GATE_EXIT.pastStartBy, GATE_EXIT.policiesNotEnforced, GATE_EXIT.noDns),
  ];
  return rules.filter((rule) => rule !== false);
}
