// A task's folders, and where its containers mount them.
import type { KeptVolume, Run, Task } from '../../config/model.js';
import { WORKSPACE } from '../../core/containers.js';
import { k8s } from '../k8s.js';

const claim = (name: string, claimName: string): k8s.Volume => ({ name, persistentVolumeClaim: { claimName } });

export function volumes(task: Task, run: Run): k8s.Volume[] {
  const sized = (size: string): k8s.EmptyDirVolumeSource => ({ sizeLimit: k8s.Quantity.fromString(size) });
  return [
    task.workspace ? claim('workspace', task.workspace.claim) : { name: 'workspace', emptyDir: {} },
    ...keptVolumes(task),
    ...laterClaims(task, run).map((name, index) => claim(`zone-${index + 1}`, name)),
    ...task.scratch.map(({ size }, index) => ({ name: `scratch-${index + 1}`, emptyDir: sized(size) })),
    ...(task.shm ? [{ name: 'shm', emptyDir: { medium: 'Memory', ...sized(task.shm) } }] : []),
  ];
}

export function keptFolders({ keep, inherited }: Task): KeptVolume[] {
  return [...keep, ...inherited];
}

export function keptVolumes(task: Task): k8s.Volume[] {
  return keptFolders(task).map((kept, index) => claim(`keep-${index + 1}`, kept.claim));
}

export function keptMounts(task: Task): k8s.VolumeMount[] {
  return keptFolders(task).map(({ path }, index) => ({ name: `keep-${index + 1}`, mountPath: path }));
}

/**
 * A new claim is made in the zone of its first pod, and no pod can use disks of two zones. So the first tasks of a
 * workspace name the kept claims of all its tasks. Nothing mounts those, and the scheduler still goes by them.
 */
export function laterClaims(task: Task, { tasks }: Run): string[] {
  if (task.depth > 0 || !task.workspace) return [];
  const claims = tasks.filter(({ workspace }) => workspace).flatMap(({ keep }) => keep.map((kept) => kept.claim));
  return [...new Set(claims)].filter((name) => !task.keep.some((own) => own.claim === name));
}

export function workspaceMount({ workspace }: Task): k8s.VolumeMount {
  return { name: 'workspace', mountPath: WORKSPACE, subPath: workspace?.subPath };
}

/** The workspace, the kept folders and the scratch folders. */
export function folderMounts(task: Task): k8s.VolumeMount[] {
  return [
    workspaceMount(task),
    ...keptMounts(task),
    ...task.scratch.map(({ path }, index) => ({ name: `scratch-${index + 1}`, mountPath: path })),
  ];
}

export function shmMounts({ shm }: Task): k8s.VolumeMount[] {
  return shm ? [{ name: 'shm', mountPath: '/dev/shm' }] : [];
}
