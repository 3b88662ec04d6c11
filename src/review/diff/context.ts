import { type CallerOutput, inPart, type OutputNames } from '../../manifests/output.js';
import type { WasInGit } from '../git/base.js';
import type { ClusterRoles } from './access.js';
import type { NetworkDiff } from './network.js';

/** What the comparisons of all callers have in common. */
export interface Context {
  readonly installation: OutputNames;
  readonly network: NetworkDiff;
  readonly roles: ClusterRoles;
  /** What the system Namespace records after the change. */
  readonly platformSettings: unknown;
  /** Whether another release wrote the base, and this one the result. Each breach in the result is then reported. */
  readonly isUpgrade: boolean;
  /** The kinds that the project of a caller's `objects` admits after the change. */
  readonly ownKindsOf: (namespace: string | undefined) => readonly string[];
  /** Whether a selector in the output names this label after the change. */
  readonly isSelected: (key: string) => boolean;
  /** In seconds since 1970. */
  readonly now: number;
  /** Unset where the base has no history. */
  readonly wasInGit?: WasInGit;
}

/** One namespace, as it was and as it is. A side on which it does not exist has no files. */
export interface CallerPair {
  readonly before: CallerOutput;
  readonly after: CallerOutput;
}

export function isDeclared(caller: CallerOutput): boolean {
  return inPart(caller.manifests, 'callers').length > 0;
}

export const isNewCaller = ({ before, after }: CallerPair): boolean => !isDeclared(before) && isDeclared(after);
export const isRemovedCaller = ({ before, after }: CallerPair): boolean => isDeclared(before) && !isDeclared(after);

export function nameOf({ before, after }: CallerPair): string {
  return after.namespaceObject ? after.name : before.name;
}
