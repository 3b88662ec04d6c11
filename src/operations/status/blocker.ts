/** In the order in which to mend them. A foreign namespace comes before the bootstrap, which would take it over. */
export const CODES = [
  'output-stale',
  'argocd-missing',
  'namespace-foreign',
  'project-missing',
  'applicationset-controller',
  'application-missing',
  'definition-missing',
  'application-error',
  'application-out-of-sync',
  'fence-missing',
  'fence-drifted',
  'policies-not-enforced',
  'node-unreachable',
  'proxy-lost',
  'pruner-rights',
  'pruner-failing',
  'secret-missing',
  'storage-class-missing',
  'cluster-too-old',
  'caller-left',
  'unchecked',
] as const;

export interface Blocker {
  readonly code: (typeof CODES)[number];
  readonly message: string;
  /** A command. */
  readonly next: string;
}

export function inMendingOrder(blockers: readonly Blocker[]): Blocker[] {
  const distinct = new Map(blockers.map((blocker) => [blocker.message, blocker]));
  return [...distinct.values()].sort((a, b) => CODES.indexOf(a.code) - CODES.indexOf(b.code));
}

/** `a, b, c and 4 more`. */
export function someOf(names: readonly string[], most = 3): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}
