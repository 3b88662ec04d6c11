import type { Step } from '../../config/model.js';
import { STEP_PREFIX } from '../../core/containers.js';
import { isForeignScript, shellIn } from '../../core/shell.js';
import type { k8s } from '../k8s.js';
import { literal, shellCommand } from '../pod/literal.js';
import { splitVariables, processFields, shellOf } from './process.js';
import type { TaskProps } from './props.js';
import { continuesAfterFailure, RUNNER_MOUNTS, runnerCommand } from './runner.js';
import { providedFile, type SecretFiles } from './secret-files.js';
import { folderMounts, shmMounts } from './volumes.js';

/** Git refuses a repository that belongs to another user. */
const TRUST_GIT = { GIT_CONFIG_PARAMETERS: "'safe.directory=*'" };

export function stepContainers(props: TaskProps, secrets: SecretFiles): k8s.Container[] {
  const { task } = props;
  return task.steps.map((step, index) => {
    const name = `${STEP_PREFIX}${index + 1}`;
    const [kind, program] = programOf(step);
    const variables = splitVariables(step.env);
    const options = [
      ...(continuesAfterFailure(task) ? [`when=${step.when}`] : []),
      ...(task.skipIfUnchanged ? ['skippable'] : []),
      ...kind,
      ...step.secrets.flatMap((secret) => [
        ...(secret.provider && secret.env ? [`env=${secret.env}=${providedFile(secret)}`] : []),
        `mask=${secret.env ?? secret.path}`,
      ]),
      ...variables.options,
      ...(workspaceHasCheckout(props) ? ['trust-git'] : []),
    ];
    return {
      name,
      image: step.image,
      ...runnerCommand(name, options, program),
      workingDir: step.workingDir,
      ...processFields({ ...step, env: variables.env }, props, workspaceHasCheckout(props) ? TRUST_GIT : {}),
      volumeMounts: [...folderMounts(props), ...shmMounts(task), ...secrets.mountsFor(step), ...RUNNER_MOUNTS],
    };
  });
}

function programOf(step: Step): [options: string[], program: string[]] {
  const { run = '', command } = step;
  if (command) return [[], command.map(literal)];
  if (isForeignScript(run)) return [['script'], [literal(run)]];
  return [['shell'], shellCommand(run, shellIn(run) ?? shellOf(step))];
}

function workspaceHasCheckout({ run, task }: TaskProps): boolean {
  const sharing = task.workspace ? run.tasks.filter(({ workspace }) => workspace) : [task];
  return sharing.some(({ checkout }) => checkout);
}
