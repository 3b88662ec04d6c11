// Paddock's own containers are exempt from allowedImages, some hold a credential that no step may have, and a task's
// result is right only if they do their work. So each must run its script, and none that a pod needs may be missing.
import { posix } from 'node:path';
import { SYNC_WAVE } from '../../core/sync-options.js';
import * as names from '../../core/containers.js';
import { at, canonical, listAt, otherKeys, textAt, textsAt } from '../../core/fields.js';
import { podScript } from '../../core/scripts.js';
import { annotationOf } from '../../manifests/manifest.js';
import { containersOf, type ManifestPod } from '../network/workloads.js';
import { after, argumentsOf, BUSYBOX, runnerOptionsOf, shellWords, wordsOf } from './programs.js';
import { isCheckout, isProvider, isUpload, type JudgedPod } from './task-helpers.js';

const STATE = `${names.TOOLS_FOLDER}-state`;
/** A probe or a hook would run something else, and a sidecar would not be waited for. */
const PLAIN_FIELDS = 'name image command args env resources securityContext volumeMounts workingDir'.split(' ');

type Form = (container: unknown, task: JudgedPod) => boolean;

const FORMS = new Map<string, Form>([
  [names.TOOLS_CONTAINER, inBusybox(isTools, {})],
  [names.WORKSPACE_CONTAINER, inBusybox(runs('folders.sh', 'workspace.sh'), { RUN_FOLDER: undefined })],
  [names.UNCHANGED_CONTAINER, inBusybox(runs('unchanged.sh'), { STATE, STAMPS: undefined, DEFINITION: undefined })],
  [names.DONE_CONTAINER, inBusybox(isDone, { STATE, RUN_FOLDER: undefined })],
  [names.CHECKOUT_CONTAINER, isCheckout],
  [names.ARTIFACTS_CONTAINER, isUpload],
]);

export function ownContainerFlaws(task: JudgedPod): string[] {
  return [
    ...containersOf(task.pod).flatMap((container) => {
      const name = nameOf(container);
      const form = name.startsWith(names.SECRET_PREFIX) ? bringsSecret : FORMS.get(name);
      if (!form || (otherKeys(container, PLAIN_FIELDS).length === 0 && form(container, task))) return [];
      return `the container ${name} is one of Paddock's own, and does not run just what Paddock writes there`;
    }),
    ...stepsOf(task.pod).flatMap(stepFlaws),
    ...runnerFlaws(task.pod),
    ...missingContainers(task.pod),
  ];
}

const nameOf = (container: unknown): string => textAt(container, 'name') ?? '';

function stepsOf(pod: ManifestPod): unknown[] {
  return containersOf(pod).filter((container) => nameOf(container).startsWith(names.STEP_PREFIX));
}

/** `variables` are those that it may have, each with its value, or without one where the task decides that. */
function inBusybox(form: Form, variables: Record<string, string | undefined>): Form {
  const isKnown = (variable: unknown): boolean =>
    Object.hasOwn(variables, nameOf(variable)) &&
    textAt(variable, 'value') === (variables[nameOf(variable)] ?? textAt(variable, 'value') ?? '');
  return (container, task) =>
    at(container, 'image') === task.platform.images.busybox &&
    listAt(container, 'env').every(isKnown) &&
    form(container, task);
}

function runs(...files: string[]): Form {
  return (container) => argumentsOf(container, nameOf(container), ...files) !== undefined;
}

function isTools(container: unknown, { pod }: JudgedPod): boolean {
  const masks = containersOf(pod).some((each) => runnerOptionsOf(each)?.some((option) => option.startsWith('mask=')));
  const start = [names.TOOLS_FOLDER, 'step', podScript('runner.sh')];
  const rest = after(start, argumentsOf(container, names.TOOLS_CONTAINER, 'tools.sh'));
  return (
    (canonical(rest) === canonical(['mask', podScript('mask.awk')]) || (!masks && rest?.length === 0)) &&
    canonical(at(container, 'volumeMounts')) === canonical([{ name: 'tools', mountPath: names.TOOLS_FOLDER }])
  );
}

/** A step with `when` exits with 0 whatever happens, and leaves it to the script of `done` to fail the task. */
function isDone(container: unknown, task: JudgedPod): boolean {
  const reporters = containersOf(task.pod).filter((each) =>
    runnerOptionsOf(each)?.some((option) => option.startsWith('when=')),
  );
  if (canonical(wordsOf(container)) === canonical(['true'])) return reporters.length === 0;
  return (
    runs('folders.sh', 'done.sh')(container, task) &&
    listAt(container, 'env').some((variable) => nameOf(variable) === 'STATE') &&
    [container, ...reporters].every((each) => mountsAlone(each, { name: 'state', mountPath: STATE }))
  );
}

function bringsSecret(container: unknown, task: JudgedPod): boolean {
  const copied = after([...BUSYBOX, ...shellWords('copy', 'secret-copy.sh')], wordsOf(container));
  const isCopy = canonical(copied?.slice(3)) === canonical(BUSYBOX) && at(container, 'env') === undefined;
  return isCopy || isProvider(container, task);
}

function stepFlaws(step: unknown): string[] {
  const options = runnerOptionsOf(step);
  if (!options || options.includes('exec') || at(step, 'restartPolicy'))
    return [`the container ${nameOf(step)} is a step, and does not run under Paddock's runner`];
  return listAt(step, 'env')
    .filter((variable) => at(variable, 'valueFrom', 'secretKeyRef') && !options.includes(`mask=${nameOf(variable)}`))
    .map((variable) => `the container ${nameOf(step)} does not mask the secret in ${nameOf(variable)}`);
}

/** Whether a container has this mount, and no other at its path or below. */
function mountsAlone(container: unknown, mount: { name: string; mountPath: string; readOnly?: true }): boolean {
  const there = listAt(container, 'volumeMounts').filter((each) =>
    `${posix.resolve('/', textAt(each, 'mountPath') ?? '')}/`.startsWith(`${mount.mountPath}/`),
  );
  return canonical(there) === canonical([mount]);
}

/** The runner is a file in a volume. It is Paddock's only if `tools` writes it first, and nothing else can. */
function runnerFlaws(pod: ManifestPod): string[] {
  const containers = containersOf(pod);
  const writer = containers.findIndex((container) => nameOf(container) === names.TOOLS_CONTAINER);
  const volume = listAt(pod.spec, 'volumes').find((each) => nameOf(each) === 'tools');
  return containers.flatMap((container, index) => {
    const mounts = listAt(container, 'volumeMounts').filter((mount) => nameOf(mount) === 'tools');
    if (index === writer || (mounts.length === 0 && textsAt(container, 'command')[0] !== BUSYBOX[0])) return [];
    const isSound =
      writer >= 0 &&
      writer < index &&
      canonical(volume) === canonical({ name: 'tools', emptyDir: {} }) &&
      mounts.length === 1 &&
      mountsAlone(container, { name: 'tools', mountPath: names.TOOLS_FOLDER, readOnly: true });
    return isSound
      ? []
      : `the container ${nameOf(container)} does not get the runner from the container tools, read-only`;
  });
}

function missingContainers(pod: ManifestPod): string[] {
  if (stepsOf(pod).length === 0) return [];
  const first = listAt(pod.spec, 'initContainers');
  const checker = first.findIndex((container) =>
    argumentsOf(container, names.WORKSPACE_CONTAINER, 'folders.sh', 'workspace.sh')?.includes('need'),
  );
  const checksNeeds = checker >= 0 && checker < first.indexOf(stepsOf(pod)[0]);
  const hasNeeds = Number(annotationOf(pod.manifest, SYNC_WAVE) ?? 0) > 0;
  return [
    ...(canonical(listAt(pod.spec, 'containers').map(nameOf)) === canonical([names.DONE_CONTAINER])
      ? []
      : ['its pod does not end with the container done alone, so it can succeed though it was stopped']),
    ...(hasNeeds && !checksNeeds ? ['it has needs, and no container workspace checks them before its steps'] : []),
  ];
}
