// None of these names may ever change: a renamed Application syncs its run again.
import { digest, MAX_NAME, NAMESPACE_DIGITS, OBJECT_DIGITS } from './names.js';

/** How Argo CD addresses the cluster that it runs in. */
export const IN_CLUSTER = { name: 'in-cluster', server: 'https://kubernetes.default.svc' } as const;

/** Applications of all callers share one namespace, so their hash must also resist a chosen run id. */
export const APPLICATION_DIGITS = 16;

/** By their folders, what the names of a caller's Applications start with. */
const STARTS = { callers: 'caller-', shared: 'shared-', objects: 'objects-', runs: 'run-' };

/** The end of a hashed namespace's name, which is short and unique enough to name its Applications. */
export const HASHED_END = `[0-9a-f]{${NAMESPACE_DIGITS}}$`;

export type SetFolder = keyof typeof STARTS;

/** The names of Argo CD's objects, from `argocd.namePrefix`. */
export class ArgoNames {
  /** The Application of `argocd/`, and its AppProject. */
  readonly root: string;
  /** How much of a run's id fits into its Application's name. */
  readonly runIdLength: number;
  /** How much of any other namespace's name does. */
  readonly namespaceLength: number;
  /** A regular expression for the names of all callers' Applications. */
  readonly ofCallersForm: string;

  constructor(readonly prefix: string) {
    this.root = `${prefix}root`;
    this.runIdLength = MAX_NAME - this.start('runs').length - 1 - APPLICATION_DIGITS;
    this.namespaceLength = MAX_NAME - this.start('objects').length - 1 - OBJECT_DIGITS;
    this.ofCallersForm = `^${prefix}(${Object.values(STARTS).join('|')}).*[0-9a-f]{${OBJECT_DIGITS}}$`;
  }

  /** A folder's AppProject, and its Application or ApplicationSet. */
  of(folder: SetFolder | 'argocd' | 'platform'): string {
    return folder === 'argocd' ? this.root : this.prefix + folder;
  }

  /** A caller with a named namespace has projects of its own, since no file may list the callers. */
  projectOfNamed(folder: SetFolder, namespace: string): string {
    return `${this.of(folder)}-${namespace}`;
  }

  appsProject(namespace: string): string {
    return `${this.prefix}apps-${namespace}`;
  }

  start(folder: SetFolder): string {
    return this.prefix + STARTS[folder];
  }

  application(folder: Exclude<SetFolder, 'runs'>, namespace: string): string {
    if (new RegExp(HASHED_END).test(namespace)) return this.start(folder) + namespace.slice(-NAMESPACE_DIGITS);
    return `${this.start(folder)}${namespace.slice(0, this.namespaceLength)}-${digest([namespace], OBJECT_DIGITS)}`;
  }

  runApplication(namespace: string, run: string): string {
    return `${this.start('runs')}${run.slice(0, this.runIdLength)}-${digest([namespace, run], APPLICATION_DIGITS)}`;
  }
}

/** The ApplicationSets by which the pruner knows what git declares. */
export function watchedSets(names: ArgoNames): string[] {
  return [names.of('callers'), names.of('shared'), names.of('runs')];
}
