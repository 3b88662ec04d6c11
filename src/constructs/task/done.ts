// The pod's only ordinary container. The kubelet starts none in a pod that it is stopping, so an interrupted task
// fails even where its step exits with 0 on SIGTERM.
import { DONE_CONTAINER } from '../../core/containers.js';
import { ifAny } from '../../core/collections.js';
import { podScript } from '../../core/scripts.js';
import type { k8s } from '../k8s.js';
import { shellCommand } from '../pod/literal.js';
import { stepResourcesAndUser } from './process.js';
import type { TaskProps } from './props.js';
import { continuesAfterFailure, STATE_FOLDER, STATE_MOUNT } from './runner.js';
import { keptMounts, unnestedMounts, runFolderMount } from './volumes.js';

export function doneContainer(props: TaskProps): k8s.Container {
  const { installation, run, task } = props;
  const common = { name: DONE_CONTAINER, image: installation.images.busybox, ...stepResourcesAndUser(props) };
  const { mounts, folderOf } = unnestedMounts(keptMounts(task));
  const onKept = [
    ...task.handedOn.flatMap(({ path, copy }) => ['hand-on', folderOf(path), copy]),
    ...(task.skipIfUnchanged ? task.keep : []).flatMap(({ path }) => ['stamp', folderOf(path)]),
  ];
  const { variable, mount } = runFolderMount(props);
  const { flow } = task;
  const records = flow !== undefined || run.tasks.some(({ needs }) => needs.includes(task.name));
  if (onKept.length === 0 && !records && !continuesAfterFailure(task)) return { ...common, command: ['true'] };
  return {
    ...common,
    command: [...shellCommand(podScript('folders.sh') + podScript('done.sh')), DONE_CONTAINER],
    args: ifAny([
      ...(flow ? ['flow', task.name, String(task.depth)] : []),
      ...onKept,
      ...(records ? ['succeed', task.name] : []),
      ...(flow?.carriesVerdict ? ['verdict'] : []),
    ]),
    env: [{ name: 'STATE', value: STATE_FOLDER }, variable],
    volumeMounts: [STATE_MOUNT, ...(records ? [mount] : []), ...(onKept.length > 0 ? mounts : [])],
  };
}
