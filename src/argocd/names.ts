// None of these names may ever change: a renamed Application syncs its run again.
import { digest, MAX_NAME, NAMESPACE_DIGITS } from '../core/names.js';

/** Applications of all callers share one namespace, so their hash must also resist a chosen run id. */
export const APPLICATION_DIGITS = 16;

/** The names of Argo CD's objects, from `argocd.namePrefix`. */
export class ArgoNames {
  /** An Application and its AppProject. */
  readonly root: string;
  /** An Application and its AppProject. */
  readonly platform: string;
  /** An ApplicationSet and its AppProject. */
  readonly callers: string;
  /** An ApplicationSet and its AppProject. */
  readonly shared: string;
  /** An ApplicationSet and its AppProject. */
  readonly runs: string;
  /** An ApplicationSet and its AppProject, while a caller has objects of its own or a queue. */
  readonly objects: string;
  readonly callerStart: string;
  readonly sharedStart: string;
  readonly objectsStart: string;
  readonly runStart: string;
  /** How much of a run's id fits into its Application's name. */
  readonly runIdLength: number;

  constructor(prefix: string) {
    this.root = `${prefix}root`;
    this.platform = `${prefix}platform`;
    this.callers = `${prefix}callers`;
    this.shared = `${prefix}shared`;
    this.runs = `${prefix}runs`;
    this.objects = `${prefix}objects`;
    this.callerStart = `${prefix}caller-`;
    this.sharedStart = `${prefix}shared-`;
    this.objectsStart = `${prefix}objects-`;
    this.runStart = `${prefix}run-`;
    this.runIdLength = MAX_NAME - this.runStart.length - 1 - APPLICATION_DIGITS;
  }

  callerApplication(namespace: string): string {
    return this.callerStart + namespace.slice(-NAMESPACE_DIGITS);
  }

  sharedApplication(namespace: string): string {
    return this.sharedStart + namespace.slice(-NAMESPACE_DIGITS);
  }

  objectsApplication(namespace: string): string {
    return this.objectsStart + namespace.slice(-NAMESPACE_DIGITS);
  }

  runApplication(namespace: string, run: string): string {
    return `${this.runStart}${run.slice(0, this.runIdLength)}-${digest([namespace, run], APPLICATION_DIGITS)}`;
  }
}
