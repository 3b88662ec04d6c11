// The Job of a task with `if` or `when` makes a pod for several indexes, and may complete after a failure. So its work
// must be tied to the first index, and some Job must fail in its place.
import { isDeepStrictEqual } from 'node:util';
import * as names from '../../core/containers.js';
import { at, listAt } from '../../core/fields.js';
import { flowWordsOf } from '../../manifests/job.js';
import type { Container } from '../../manifests/pod.js';
import type { Task } from '../../manifests/workloads.js';
import { differs } from './findings.js';
import { runnerOptionsOf } from './programs.js';

/** Their scripts are compared elsewhere, and know the index themselves. */
const OWN = [...names.IN_BUSYBOX, names.CHECKOUT_CONTAINER];
const VERDICT_RULE = { containerName: names.DONE_CONTAINER, operator: 'In', values: [names.FLOW_EXIT.runFailed] };

export function flowFlaws(task: Task, others: readonly Task[]): string[] {
  const { spec, pod, syncWave } = task;
  if (spec.completionMode !== 'Indexed') {
    const hasOnce = pod.allContainers.some((each) => runnerOptionsOf(each)?.includes('once'));
    return hasOnce
      ? ['its steps wait for an index, and it is no Indexed Job, so it can succeed without running them']
      : [];
  }

  const last = spec.maxFailedIndexes === names.INDEX.otherFailure ? names.INDEX.otherFailure : names.INDEX.skipped;
  const own = [task.task, String(syncWave)];
  const done = pod.containers[0]?.args ?? [];
  return [
    ...differs('its successPolicy', spec.successPolicy, { rules: [{ succeededCount: 1 }] }),
    ...differs('its maxFailedIndexes', spec.maxFailedIndexes, last),
    ...differs('its number of completions', spec.completions, last + 2),
    ...(typeof spec.backoffLimitPerIndex === 'number'
      ? []
      : ['it has no backoffLimitPerIndex, and its steps may run twice']),
    ...differs('the task and wave of its container workspace', flowWordsOf(pod)?.slice(0, 2), own),
    ...differs('the first arguments of its container done', done.slice(0, 3), ['flow', ...own]),
    ...pod.allContainers
      .filter((each) => !runsOnce(each))
      .map(({ name }) => `the container ${name} is not tied to the Job's first index, and may run twice`),
    ...(done.at(-1) === 'verdict' && done.at(-2) !== 'succeed' && !carriesVerdict(task)
      ? ['no rule fails it for an earlier task, and its steps may run twice']
      : []),
    ...(last === names.INDEX.otherFailure && !others.some((other) => isLaterInRun(other, task) && carriesVerdict(other))
      ? ['it completes even if its task fails, and no later Job of its run fails in its place']
      : []),
  ];
}

function runsOnce(container: Container): boolean {
  const { name, env, isSidecar } = container;
  if (env.some((variable) => variable.name === names.INDEX_VARIABLE)) return isSidecar;
  const options = runnerOptionsOf(container);
  // A container secret-N without the runner is proved to be a copy or a provider, and changes nothing.
  return isSidecar || OWN.includes(name) || (options ? options[0] === 'once' : name.startsWith(names.SECRET_PREFIX));
}

function isLaterInRun(other: Task, task: Task): boolean {
  const runOf = ({ title }: Task): string | undefined => title.split('/')[0];
  return runOf(other) === runOf(task) && other.syncWave > task.syncWave;
}

function carriesVerdict({ pod, spec }: Task): boolean {
  return (
    pod.containers[0]?.args.at(-1) === 'verdict' &&
    listAt(spec, 'podFailurePolicy', 'rules').some(
      (rule) => at(rule, 'action') === 'FailJob' && isDeepStrictEqual(at(rule, 'onExitCodes'), VERDICT_RULE),
    )
  );
}
