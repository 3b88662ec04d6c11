// A run once it is checked, with its caller's defaults filled in.
import type { TextMap } from '../../core/text.js';
import type { ArtifactStore, Caller, Network, Pool, Resources } from '../model.js';
import type { SecretUse } from '../schema/process.js';

export interface Run {
  readonly caller: Caller;
  readonly id: string;
  /** The file that declares it. */
  readonly file: string;
  /** A digest of the run as written, without its caller's defaults. */
  readonly definition: string;
  readonly startBy?: number;
  readonly volumeScope: string;
  /** Sorted by name. */
  readonly tasks: readonly Task[];
  /** The claim that the run brings along to carry /workspace and copies of kept folders between its tasks. */
  readonly ownClaim?: { readonly name: string; readonly size: string };
  /** Of a schedule. */
  readonly timing?: Timing;
}

/** A run that is made again at each tick. Its one task has its name. */
export interface Schedule extends Run {
  readonly timing: Timing;
}

export interface Timing {
  readonly schedule: string;
  readonly timeZone: string;
  readonly suspend: boolean;
  /** How many ticks that succeeded stay, and as many that failed. */
  readonly history: number;
}

export interface User {
  readonly uid: number;
  readonly gid?: number;
}

/** What a step and a service have in common. */
export interface Process {
  readonly env: TextMap;
  readonly secrets: readonly SecretUse[];
  readonly resources: Resources;
  readonly user?: User;
}

export interface Service extends Process {
  readonly name: string;
  readonly image: string;
  readonly cmd?: string;
  readonly args?: readonly string[];
  readonly ports: readonly number[];
  readonly healthcheck?: string;
}

export interface SharedService extends Service, Pick<Task, 'network' | 'keep' | 'pool'> {
  readonly ports: readonly [number, ...number[]];
}

export interface KeptVolume {
  readonly claim: string;
  readonly path: string;
  readonly size: string;
}

/** A folder below /workspace that a task's `needs`, or theirs, keep. Copies are folders on the run's claim. */
export interface Inherited {
  readonly path: string;
  /** The copy that is mounted there. Unset where the task keeps that path itself. */
  readonly copy?: string;
  /** The copies whose files are put there before the steps, in this order. */
  readonly merged: readonly string[];
}

export type When = 'success' | 'failure' | 'always';

/** With what its task gives to all steps. It has `run` or `command`. */
export interface Step extends Process {
  readonly image: string;
  readonly run?: string;
  readonly command?: readonly string[];
  readonly when: When;
  readonly workingDir: string;
}

export interface Checkout {
  readonly repo: string;
  readonly ref?: string;
  /** 0: all commits. */
  readonly depth: number;
  /** From /workspace. */
  readonly path: string;
  readonly secret?: string;
  readonly lfs: boolean;
  readonly submodules: boolean;
}

export interface Artifacts {
  /** From /workspace. */
  readonly paths: readonly string[];
  readonly excluded: readonly string[];
  readonly optional: boolean;
  readonly when: When;
  readonly store: ArtifactStore;
}

export interface Task extends Process {
  readonly name: string;
  /** For a task that a matrix has made, the name as written. */
  readonly matrixOf?: string;
  readonly steps: readonly [Step, ...Step[]];
  readonly checkout?: Checkout;
  readonly artifacts?: Artifacts;
  readonly retries: { readonly onEviction: number; readonly onFailure: number; readonly onAny: number };
  /** `files` are from /workspace. `definition` is a digest of all else that decides what the steps make. */
  readonly skipIfUnchanged?: { readonly files: readonly string[]; readonly definition: string };
  readonly shm?: string;
  readonly scratch: readonly { readonly path: string; readonly size: string }[];
  readonly inherited: readonly Inherited[];
  /** Its kept folders that a later task gets, each with the name of its copy on the run's claim. */
  readonly handedOn: readonly { readonly path: string; readonly copy: string }[];
  readonly timeout: number;
  readonly pool?: Pool;
  readonly account?: string;
  readonly needs: readonly string[];
  /** The length of its longest chain of `needs`. */
  readonly depth: number;
  readonly services: readonly Service[];
  readonly uses: readonly SharedService[];
  readonly keep: readonly KeptVolume[];
  readonly network: Network;
  /** Unset: an empty folder of its own. */
  readonly workspace?: { readonly claim: string; readonly subPath?: string };
}
