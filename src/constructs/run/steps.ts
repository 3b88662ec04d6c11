import type { Step } from '../../config/model.js';
import { STEP_PREFIX } from '../../core/containers.js';
import type { TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';
import { literal, shellCommand } from '../pod/literal.js';
import { processFields, shellOf } from './process.js';
import type { TaskProps } from './props.js';
import { goesOnAfterFailure, isForeignScript, needsRunner, RUNNER_MOUNTS, shellIn, throughRunner } from './runner.js';
import { providedFile, type SecretFiles } from './secret-files.js';
import { folderMounts, shmMounts } from './volumes.js';

export function stepContainers(props: TaskProps, secrets: SecretFiles): k8s.Container[] {
  const { task } = props;
  return task.steps.map((step, index) => {
    const name = `${STEP_PREFIX}${index + 1}`;
    const isWrapped = needsRunner(step, task);
    // The image's libraries may not fit the runner's own, so it preloads them for the step alone.
    const { LD_PRELOAD: preload, ...otherEnv } = step.env;
    const options = [
      ...(goesOnAfterFailure(task) ? [`when=${step.when}`] : []),
      ...(task.skipIfUnchanged ? ['skippable'] : []),
      ...(isForeignScript(step) ? ['script'] : []),
      ...(preload ? [`preload=${preload}`] : []),
      ...step.secrets.flatMap((secret) => [
        ...(secret.provider && secret.env ? [`env=${secret.env}=${providedFile(secret)}`] : []),
        `mask=${secret.env ?? secret.path}`,
      ]),
    ];
    return {
      name,
      image: step.image,
      ...(isWrapped ? throughRunner(name, options, commandOf(step)) : { command: commandOf(step) }),
      workingDir: step.workingDir,
      ...processFields(isWrapped && preload ? { ...step, env: otherEnv } : step, props, gitSettings(props)),
      volumeMounts: [
        ...folderMounts(task),
        ...shmMounts(task),
        ...secrets.mountsFor(step),
        ...(isWrapped ? RUNNER_MOUNTS : []),
      ],
    };
  });
}

function commandOf(step: Step): string[] {
  const { run = '', command } = step;
  if (command || isForeignScript(step)) return (command ?? [run]).map(literal);
  return shellCommand(run, shellIn(run) ?? shellOf(step));
}

/** Git refuses a repository that belongs to another user. */
function gitSettings({ run, task }: TaskProps): TextMap {
  const hasCheckout =
    task.checkout ?? (task.workspace && run.tasks.some(({ checkout, workspace }) => checkout && workspace));
  return hasCheckout ? { GIT_CONFIG_PARAMETERS: "'safe.directory=*'" } : {};
}
