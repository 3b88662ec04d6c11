// A task's folders, and where its containers mount them.
import { posix } from 'node:path';
import type { Run, Task } from '../../config/model.js';
import { stepsAndIf } from '../../config/resolve/flow.js';
import { RUNS_FOLDER, WORKSPACE } from '../../core/containers.js';
import { k8s } from '../k8s.js';
import type { TaskProps } from './props.js';

const claim = (name: string, claimName: string): k8s.Volume => ({ name, persistentVolumeClaim: { claimName } });

export function volumes({ run, task }: TaskProps): k8s.Volume[] {
  const sized = (size: string): k8s.EmptyDirVolumeSource => ({ sizeLimit: k8s.Quantity.fromString(size) });
  return [
    task.workspace ? claim('workspace', task.workspace.claim) : { name: 'workspace', emptyDir: {} },
    ...keptVolumes(task),
    ...claimsOfLaterTasks(task, run).map((name, index) => claim(`zone-${index + 1}`, name)),
    ...task.scratch.map(({ size }, index) => ({ name: `scratch-${index + 1}`, emptyDir: sized(size) })),
    ...homeFolders(task).map((_path, index) => ({ name: `home-${index + 1}`, emptyDir: {} })),
    ...(task.shm ? [{ name: 'shm', emptyDir: { medium: 'Memory', ...sized(task.shm) } }] : []),
  ];
}

/** The tasks that have this one's files in /workspace, itself among them. */
export function sharingWorkspace({ run, task }: TaskProps): readonly Task[] {
  const own = task.workspace;
  return own ? run.tasks.filter(({ workspace }) => workspace && workspace.subPath === own.subPath) : [task];
}

export function usesExistingClaim({ run, task }: TaskProps): boolean {
  return task.workspace !== undefined && run.ownClaim === undefined;
}

/**
 * Where the tasks of a run record their success and leave copies of their kept folders. In the run's own claim that is
 * the top, beside /workspace. In a user's claim, nothing outside /workspace is the run's to touch.
 */
function runFolder(props: TaskProps): { subPath?: string; folder: string } {
  if (!usesExistingClaim(props)) return { folder: '' };
  return { subPath: props.task.workspace?.subPath, folder: `${RUNS_FOLDER}/${props.run.id}` };
}

/** For a container of Paddock's. */
export function runFolderMount(props: TaskProps): { variable: k8s.EnvVar; mount: k8s.VolumeMount } {
  const { subPath, folder } = runFolder(props);
  const mount = { name: 'workspace', mountPath: '/claim', subPath };
  return { variable: { name: 'RUN_FOLDER', value: posix.join(mount.mountPath, folder) }, mount };
}

export function keptFolders({ keep, inherited }: Task): { readonly path: string }[] {
  return [...keep, ...inherited];
}

export function keptVolumes(task: Task): k8s.Volume[] {
  return task.keep.map((kept, index) => claim(`keep-${index + 1}`, kept.claim));
}

export function keptMounts(task: Task): k8s.VolumeMount[] {
  return task.keep.map(({ path }, index) => ({ name: `keep-${index + 1}`, mountPath: path }));
}

/**
 * A new disk is made in the zone of its first pod, and no pod can use disks of two zones. So the pods of a run's first
 * wave list the kept claims of later tasks as volumes. The scheduler then picks a zone that fits all, without a mount.
 */
export function claimsOfLaterTasks(task: Task, { tasks }: Run): string[] {
  if (task.depth > 0 || !task.workspace) return [];
  const claims = tasks.filter(({ workspace }) => workspace).flatMap(({ keep }) => keep.map((kept) => kept.claim));
  return [...new Set(claims)].filter((name) => !task.keep.some((own) => own.claim === name));
}

/** A volume's top folder belongs to root, so a checkout goes into a subfolder that the task's user can own. */
export function workspaceMount({ workspace, checkout }: Task): k8s.VolumeMount {
  return { name: 'workspace', mountPath: WORKSPACE, subPath: workspace ? workspace.subPath : checkout && 'workspace' };
}

/** The workspace, the kept folders, the copies of those that its needs keep, and the scratch folders. */
export function folderMounts(props: TaskProps): k8s.VolumeMount[] {
  const { task } = props;
  const { subPath = '', folder } = runFolder(props);
  return [
    workspaceMount(task),
    ...keptMounts(task),
    ...task.inherited.flatMap(({ path, copy }) =>
      copy ? { name: 'workspace', mountPath: path, subPath: posix.join(subPath, folder, copy) } : [],
    ),
    ...task.scratch.map(({ path }, index) => ({ name: `scratch-${index + 1}`, mountPath: path })),
    ...homeFolders(task).map((path, index) => ({ name: `home-${index + 1}`, mountPath: path })),
  ];
}

export function secretPaths(task: Task): string[] {
  return stepsAndIf(task).flatMap(({ secrets }) => secrets.flatMap(({ path }) => path ?? []));
}

/**
 * /tmp is the home of a user that the image does not know. For a mount at /tmp/.cache/pip, the runtime would create
 * /tmp/.cache owned by root, so that folder becomes an emptyDir. Outside /tmp, an emptyDir could hide the image's files.
 */
function homeFolders(task: Task): string[] {
  const folders = [...task.keep, ...task.scratch].map(({ path }) => path);
  const tops = new Set(
    [...folders, ...secretPaths(task)].flatMap((path) => /^\/tmp\/[^/]+(?=\/)/.exec(path)?.[0] ?? []),
  );
  return folders.includes('/tmp') ? [] : [...tops].filter((top) => !folders.includes(top));
}

/** The same volumes, none inside another, so that each shows only its own files. */
export function unnestedMounts(nested: readonly k8s.VolumeMount[]): {
  mounts: k8s.VolumeMount[];
  folderOf: (path: string) => string;
} {
  const folderOf = (path: string): string => `/folders/${nested.findIndex(({ mountPath }) => mountPath === path)}`;
  return { mounts: nested.map((mount) => ({ ...mount, mountPath: folderOf(mount.mountPath) })), folderOf };
}

export function shmMounts({ shm }: Task): k8s.VolumeMount[] {
  return shm ? [{ name: 'shm', mountPath: '/dev/shm' }] : [];
}
