// None of these names may ever change: a renamed Application syncs its run again.
import { digest, MAX_NAME, NAMESPACE_DIGITS } from './names.js';

/** How Argo CD addresses the cluster that it runs in. */
export const IN_CLUSTER = { name: 'in-cluster', server: 'https://kubernetes.default.svc' } as const;

/** Applications of all callers share one namespace, so their hash must also resist a chosen run id. */
export const APPLICATION_DIGITS = 16;

/** By their folders, what the names of a caller's Applications start with. */
const STARTS = { callers: 'caller-', shared: 'shared-', objects: 'objects-', runs: 'run-' };

export type SetFolder = keyof typeof STARTS;

/** The names of Argo CD's objects, from `argocd.namePrefix`. */
export class ArgoNames {
  /** The Application of `argocd/`, and its AppProject. */
  readonly root: string;
  /** How much of a run's id fits into its Application's name. */
  readonly runIdLength: number;

  constructor(private readonly prefix: string) {
    this.root = `${prefix}root`;
    this.runIdLength = MAX_NAME - this.start('runs').length - 1 - APPLICATION_DIGITS;
  }

  /** A folder's AppProject, and its Application or ApplicationSet. */
  of(folder: SetFolder | 'argocd' | 'platform'): string {
    return folder === 'argocd' ? this.root : this.prefix + folder;
  }

  start(folder: SetFolder): string {
    return this.prefix + STARTS[folder];
  }

  application(folder: Exclude<SetFolder, 'runs'>, namespace: string): string {
    return this.start(folder) + namespace.slice(-NAMESPACE_DIGITS);
  }

  runApplication(namespace: string, run: string): string {
    return `${this.start('runs')}${run.slice(0, this.runIdLength)}-${digest([namespace, run], APPLICATION_DIGITS)}`;
  }
}

/** The ApplicationSets by which the pruner knows what git declares. */
export function watchedSets(names: ArgoNames): string[] {
  return [names.of('callers'), names.of('shared'), names.of('runs')];
}
