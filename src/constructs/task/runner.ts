// Every step starts through the runner, pod-scripts/runner.sh. The container `tools` copies it into a volume with BusyBox,
// so that it works in any image.
import { TOOLS_CONTAINER, TOOLS_FOLDER } from '../../core/containers.js';
import { podScript } from '../../core/scripts.js';
import type { k8s } from '../k8s.js';
import { literal, shellCommand } from '../pod/literal.js';
import { helperSecurity } from '../pod/security.js';
import { stepResourcesAndUser } from './process.js';
import type { TaskProps } from './props.js';
import type { Task } from '../../config/model.js';
import { stepsAndIf } from '../../config/resolve/flow.js';

/** Runs the copy of BusyBox with its own libraries, whichever the image has. */
export const BUSYBOX = [`${TOOLS_FOLDER}/ld`, '--library-path', TOOLS_FOLDER, `${TOOLS_FOLDER}/busybox`];
/** Where the containers of a task leave files for the later ones. The runner finds it beside its own folder. */
export const STATE_FOLDER = `${TOOLS_FOLDER}-state`;

/** Read-only, or a step could rewrite the runner of a later container, and get that one's credential. */
export const TOOLS_MOUNT: k8s.VolumeMount = { name: 'tools', mountPath: TOOLS_FOLDER, readOnly: true };
export const STATE_MOUNT: k8s.VolumeMount = { name: 'state', mountPath: STATE_FOLDER };
export const RUNNER_MOUNTS = [TOOLS_MOUNT, STATE_MOUNT];
export const RUNNER_VOLUMES: k8s.Volume[] = RUNNER_MOUNTS.map(({ name }) => ({ name, emptyDir: {} }));

/** Whether the pod goes on to `done` after a step has failed. */
export function continuesAfterFailure({ steps, artifacts, flow }: Task): boolean {
  return flow?.outlivesFailure || [...steps, ...(artifacts ? [artifacts] : [])].some(({ when }) => when !== 'success');
}

/** The runner's first option wherever it starts the task's work. */
export function onceOption({ flow }: Task): string[] {
  return flow ? ['once'] : [];
}

/** `args` are the program and its arguments, already passed through `literal`. */
export function runnerCommand(
  name: string,
  options: readonly string[],
  args: string[],
): { command: string[]; args: string[] } {
  return { command: [...BUSYBOX, 'sh', `${TOOLS_FOLDER}/step`, name, ...options.map(literal), '--'], args };
}

export function toolsContainer(props: TaskProps): k8s.Container {
  const { installation, task } = props;
  const masks = stepsAndIf(task).some(({ secrets }) => secrets.length > 0);
  const files = ['step', podScript('runner.sh'), ...(masks ? ['mask', podScript('mask.awk')] : [])];
  return {
    name: TOOLS_CONTAINER,
    image: installation.images.busybox,
    command: [...shellCommand(podScript('tools.sh')), TOOLS_CONTAINER],
    args: [TOOLS_FOLDER, ...files.map(literal)],
    resources: stepResourcesAndUser(props).resources,
    securityContext: helperSecurity(installation),
    volumeMounts: [{ ...TOOLS_MOUNT, readOnly: undefined }],
  };
}
