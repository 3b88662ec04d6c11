// The annotations by which an object tells Argo CD when to apply it, and whether it may delete it.
import type { Content } from './folders.js';
import { NAMESPACES } from './kinds.js';

export const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
export const NEVER_DELETED = 'Prune=false,Delete=false';
/** For an object that Argo CD creates before all others of a sync, and then deletes. */
export const PASSING_HOOK = {
  'argocd.argoproj.io/hook': 'PreSync',
  'argocd.argoproj.io/hook-delete-policy': 'BeforeHookCreation,HookSucceeded',
};

/** For an object whose kind the cluster may lack: it then fails alone, and the others of its Application are applied. */
export function withoutDryRun(annotations: Record<string, string>): Record<string, string> {
  const options = [annotations[SYNC_OPTIONS] ?? [], 'SkipDryRunOnMissingResource=true'].flat();
  return { ...annotations, [SYNC_OPTIONS]: options.join(',') };
}

/** `laterBy` moves the object that many waves back, as a task's chain of `needs` does. */
export function syncAnnotations({ kind, wave = 0, outlives }: Content, laterBy = 0): Record<string, string> {
  const annotations: Record<string, string> = {};
  if (wave + laterBy !== 0) annotations[SYNC_WAVE] = String(wave + laterBy);
  if (outlives) annotations[SYNC_OPTIONS] = outlives === 'git' ? NEVER_DELETED : 'Delete=false';
  // Otherwise the Application is out of sync for as long as the object stays. A Namespace leaves with its Application.
  if (outlives === 'git' && kind !== NAMESPACES) annotations[COMPARE_OPTIONS] = 'IgnoreExtraneous';
  return annotations;
}
