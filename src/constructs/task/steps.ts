import type { Step } from '../../config/model.js';
import { IF_CONTAINER, STEP_PREFIX } from '../../core/containers.js';
import { isForeignScript, shellIn } from '../../core/shell.js';
import type { k8s } from '../k8s.js';
import { literal, shellCommand } from '../pod/literal.js';
import { javaProxyOption, splitVariables, processFields, shellOf } from './process.js';
import type { TaskProps } from './props.js';
import { continuesAfterFailure, onceOption, RUNNER_MOUNTS, runnerCommand } from './runner.js';
import { providedFile, type SecretFiles } from './secret-files.js';
import { folderMounts, sharingWorkspace, shmMounts } from './volumes.js';

/** Git refuses a repository that belongs to another user. */
const TRUST_GIT = { GIT_CONFIG_PARAMETERS: "'safe.directory=*'" };

export function stepContainers(props: TaskProps, secrets: SecretFiles): k8s.Container[] {
  const { task } = props;
  return task.steps.map((step, index) =>
    stepContainer(`${STEP_PREFIX}${index + 1}`, step, props, secrets, [
      ...(continuesAfterFailure(task) ? [`when=${step.when}`] : []),
      ...(task.skipIfUnchanged ? ['skippable'] : []),
    ]),
  );
}

export function conditionContainer(props: TaskProps, secrets: SecretFiles): k8s.Container[] {
  const { condition } = props.task;
  return condition ? [stepContainer(IF_CONTAINER, condition, props, secrets, ['condition'])] : [];
}

function stepContainer(name: string, step: Step, props: TaskProps, secrets: SecretFiles, own: string[]): k8s.Container {
  const { run, task } = props;
  const [kind, program] = programOf(step);
  const variables = splitVariables(step.env);
  const hasCheckout = sharingWorkspace(props).some(({ checkout }) => checkout);
  const options = [
    ...onceOption(task),
    ...own,
    ...kind,
    ...step.secrets.flatMap((secret) => [
      ...(secret.provider && secret.env ? [`env=${secret.env}=${providedFile(secret)}`] : []),
      `mask=${secret.env ?? secret.path}`,
    ]),
    ...variables.options,
    ...javaProxyOption(props),
    ...(hasCheckout ? ['trust-git'] : []),
    'values',
  ];
  const context = { PADDOCK_CALLER: run.caller.name, PADDOCK_RUN: run.id, PADDOCK_TASK: task.name };
  return {
    name,
    image: step.image,
    ...runnerCommand(name, options, program),
    workingDir: step.workingDir,
    ...processFields({ ...step, env: variables.env }, props, { ...context, ...(hasCheckout && TRUST_GIT) }),
    volumeMounts: [...folderMounts(props), ...shmMounts(task), ...secrets.mountsFor(step), ...RUNNER_MOUNTS],
  };
}

function programOf(step: Step): [options: string[], program: string[]] {
  const { run = '', command } = step;
  if (command) return [[], command.map(literal)];
  if (isForeignScript(run)) return [['script'], [literal(run)]];
  return [['shell'], shellCommand(run, shellIn(run) ?? shellOf(step))];
}
