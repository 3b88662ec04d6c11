// The fields that Paddock reads from Argo CD's objects.
import type { ApiObject, Condition } from './api-objects.js';

export interface ApplicationResource {
  readonly group?: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly status?: string;
  readonly requiresPruning?: boolean;
}

export interface SyncedResource {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly status?: string;
  readonly message?: string;
}

export interface Application extends ApiObject {
  /** The sync that is asked for, until it has ended. */
  readonly operation?: object;
  readonly spec?: {
    readonly source?: { readonly repoURL?: string; readonly path?: string };
    readonly destination?: { readonly namespace?: string };
    readonly syncPolicy?: { readonly automated?: object };
  };
  readonly status?: {
    readonly reconciledAt?: string;
    readonly sync?: { readonly status?: string; readonly revision?: string };
    readonly conditions?: readonly Condition[];
    readonly resources?: readonly ApplicationResource[];
    readonly operationState?: {
      readonly operation?: { readonly sync?: { readonly autoHealAttemptsCount?: number } };
      readonly phase?: string;
      readonly retryCount?: number;
      readonly message?: string;
      readonly startedAt?: string;
      readonly finishedAt?: string;
      readonly syncResult?: { readonly resources?: readonly SyncedResource[] };
    };
  };
}

export interface ApplicationSet extends ApiObject {
  readonly status?: {
    readonly conditions?: readonly Condition[];
    readonly resources?: readonly { readonly name: string }[];
    /** More than `resources` has, where Argo CD has cut that list short. */
    readonly resourcesCount?: number;
  };
}
