// The container that checks a task's `needs` and readies its folders, before anything else works in them.
import { posix } from 'node:path';
import { SKIP_CONTAINER, WORKSPACE, WORKSPACE_CONTAINER } from '../../core/containers.js';
import { podScript } from '../../core/scripts.js';
import type { k8s } from '../k8s.js';
import { literal, shellCommand } from '../pod/literal.js';
import { stepResourcesAndUser, userOf } from './process.js';
import type { TaskProps } from './props.js';
import { STATE_FOLDER, STATE_MOUNT } from './runner.js';
import {
  folderMounts,
  usesExistingClaim,
  runFolderMount,
  secretPaths,
  unnestedMounts,
  workspaceMount,
} from './volumes.js';

export function workspaceContainer(props: TaskProps): k8s.Container[] {
  const { task } = props;
  const { mount } = runFolderMount(props);
  const [user, isShared] = [userOf(task, props), usesExistingClaim(props)];
  // The first is the workspace, which `mount` holds.
  const { mounts, folderOf } = unnestedMounts(folderMounts(props).slice(1));
  const workspace = posix.join(mount.mountPath, isShared ? '' : (workspaceMount(task).subPath ?? ''));
  const at = (path: string): string => (path === WORKSPACE ? workspace : folderOf(path));
  // Where the user is the image's, this container runs as root, and cannot know whom to give a folder.
  const parents = parentsOf(props).flatMap(([top, parent]) => ['mkdir', user ? '755' : '777', `${at(top)}/${parent}`]);
  // Made here and not by the kubelet, /workspace is the user's, and the checkout can give it an ordinary mode.
  const makesWorkspace = !isShared && (parents.length > 0 || (task.checkout && user?.uid));
  const actions = [
    ...(isShared ? ['shared'] : []),
    ...(task.flow ? ['flow', task.name, String(task.depth), task.when ?? 'success'] : []),
    ...task.needs.flatMap((needed) => ['need', needed]),
    ...(isShared ? ['take'] : []),
    ...task.inherited.flatMap(({ path, merged }) => merged.flatMap((copy) => ['merge', copy, at(path)])),
    ...(makesWorkspace ? ['mkdir', '2777', workspace] : []),
    ...parents,
  ];
  return actions.length > 0 ? [container(WORKSPACE_CONTAINER, actions, mounts, props)] : [];
}

/** Ends the pod after an `if` that is false. The `if` itself runs in the user's image, and gets no access to the records. */
export function skipContainer(props: TaskProps): k8s.Container[] {
  const { condition, name } = props.task;
  return condition ? [container(SKIP_CONTAINER, ['skip', name], [], props)] : [];
}

function container(name: string, actions: string[], mounts: k8s.VolumeMount[], props: TaskProps): k8s.Container {
  const { variable, mount } = runFolderMount(props);
  return {
    name,
    image: props.installation.images.busybox,
    command: [...shellCommand(podScript('folders.sh') + podScript('workspace.sh')), name],
    args: actions.map(literal),
    env: [variable, { name: 'STATE', value: STATE_FOLDER }],
    ...stepResourcesAndUser(props),
    volumeMounts: [mount, ...mounts, STATE_MOUNT],
  };
}

/** The folders between a mount and the volume that it lies in, outermost first: that volume's path, and theirs from there. */
function parentsOf(props: TaskProps): [top: string, parent: string][] {
  const tops = folderMounts(props).map(({ mountPath }) => mountPath);
  const parents = new Map<string, [string, string]>();
  for (const path of [...tops, ...secretPaths(props.task)]) {
    const [top] = tops.filter((each) => path.startsWith(`${each}/`)).sort((a, b) => b.length - a.length);
    const names = top ? posix.relative(top, path).split('/') : [];
    for (let count = 1; top && count < names.length; count++) {
      const parent = names.slice(0, count).join('/');
      parents.set(`${top}/${parent}`, [top, parent]);
    }
  }
  return [...parents.values()];
}
