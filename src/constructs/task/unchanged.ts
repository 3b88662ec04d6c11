// `skipIfUnchanged`. Each kept folder holds a stamp with the digest of the inputs at the task's last success.
import { posix } from 'node:path';
import { UNCHANGED_CONTAINER, WORKSPACE } from '../../core/containers.js';
import { podScript } from '../../core/scripts.js';
import type { k8s } from '../k8s.js';
import { literal, shellCommand } from '../pod/literal.js';
import { stepResourcesAndUser } from './process.js';
import type { TaskProps } from './props.js';
import { STATE_FOLDER, STATE_MOUNT } from './runner.js';
import { folderMounts } from './volumes.js';

export function unchangedContainer(props: TaskProps): k8s.Container[] {
  const { installation, task } = props;
  if (!task.skipIfUnchanged) return [];
  const { files, definition } = task.skipIfUnchanged;
  return [
    {
      name: UNCHANGED_CONTAINER,
      image: installation.images.busybox,
      command: [...shellCommand(podScript('unchanged.sh')), UNCHANGED_CONTAINER],
      args: files.map((file) => literal(posix.join(WORKSPACE, file))),
      env: [
        { name: 'STAMPS', value: task.keep.map(({ path }) => `${path}/.paddock-inputs`).join('\n') },
        { name: 'DEFINITION', value: definition },
        { name: 'STATE', value: STATE_FOLDER },
      ],
      ...stepResourcesAndUser(props),
      volumeMounts: [...folderMounts(props), STATE_MOUNT],
    },
  ];
}
