// The config once it is checked, layered and filled with defaults. Quantities are canonical; times are in seconds.
import type { ArgoNames } from '../core/argocd-names.js';
import type { Problem } from '../core/errors.js';
import type { Fields } from '../core/fields.js';
import type { Network } from '../core/hosts.js';
import type { LabelKeys } from '../core/labels.js';
import type { ObjectNames } from '../core/names.js';
import type { PlatformSettings } from '../core/run-settings.js';
import type { FilledSettings } from '../core/schema/caller-settings.js';
import type { ClusterSettings } from '../core/schema/cluster.js';
import type { Pool, UpstreamProxy } from '../core/schema/installation.js';
import type { EgressException, PortRange } from '../core/schema/network.js';
import type { SecretUse, User } from '../core/schema/process.js';
import type { TaskInput } from '../core/schema/run.js';
import type { TextMap } from '../core/text.js';

export type { ClusterSettings, EgressException, Network, Pool, PortRange, UpstreamProxy, User };

export interface Config {
  readonly installation: Installation;
  /** The file of the user's cdk8s module. */
  readonly app?: string;
  readonly callers: readonly Caller[];
  readonly runs: readonly Run[];
  readonly schedules: readonly Schedule[];
  readonly warnings: readonly Problem[];
}

/** What a caller's objects need to know of their installation. */
export interface Naming {
  readonly name: string;
  readonly labelDomain: string;
  readonly namespacePrefix: string;
  readonly names: ObjectNames;
  readonly keys: LabelKeys;
  readonly cluster: ClusterSettings;
  /** Whether paddock.yaml has `ipFamilies` or `platform`. If it has neither, IPv4 is only assumed. */
  readonly statesFamilies: boolean;
}

export interface Installation extends Naming, PlatformSettings {
  readonly argocd: ArgoSettings;
  readonly pruner: PrunerSettings;
  readonly alerts?: Alerts;
}

export interface Alerts {
  readonly labels?: TextMap;
  readonly runbook: string;
}

export interface ArgoSettings {
  readonly repoURL: string;
  readonly revision: string;
  /** With no slash at either end; `.` for the top of the repository. */
  readonly path: string;
  readonly namespace: string;
  readonly namePrefix: string;
  readonly names: ArgoNames;
  readonly destination: { readonly name: string } | { readonly server: string };
  /** Whether the destination is Argo CD's own cluster. */
  readonly inCluster: boolean;
}

export interface PrunerSettings {
  readonly schedule: string;
  readonly grace: number;
  readonly maxDeletes: number;
  readonly dryRun: boolean;
  readonly imagePullSecrets: readonly string[];
  /** The canary runs in this pool too. */
  readonly pool?: Pool;
  readonly argocdKubeconfig?: { readonly secret: string; readonly key: string };
}

export interface ArtifactStore {
  /** `s3://bucket/prefix`, with no slash at the end. */
  readonly url: string;
  readonly endpoint?: string;
  readonly region?: string;
  readonly secret?: string;
}

export interface Apps {
  readonly repos: readonly string[];
  readonly groups: readonly string[];
}

export interface Queue {
  readonly clusterQueue: string;
  readonly maxWaiting: number;
}

/** An entry of `objects`. */
export interface OwnObject {
  readonly key: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly labels: TextMap;
  readonly annotations: TextMap;
  /** All but `apiVersion`, `kind` and `metadata`. */
  readonly body: Fields;
  /** Whether it stays when it leaves git. */
  readonly isKept?: boolean;
}

export interface Resources {
  readonly requests: TextMap;
  readonly limits: TextMap;
}

/** An entry of `allowedIngress` or `allowedEgress` with `namespace`. */
export interface NamespaceException {
  readonly name: string;
  readonly namespace: string;
  readonly podLabels?: TextMap;
  /** Unset: all ports. */
  readonly ports?: readonly PortRange[];
}

/** An entry of `allowedIngress` or `allowedEgress` with `caller`. That caller has the other half. */
export interface LinkHalf {
  readonly setting: 'allowedIngress' | 'allowedEgress';
  readonly name: string;
  readonly caller: string;
  /** Of the other caller's pods. */
  readonly podLabels?: TextMap;
  readonly ports: readonly PortRange[];
}

export interface Subject {
  readonly kind: 'User' | 'Group' | 'ServiceAccount';
  readonly name: string;
  readonly namespace?: string;
}

export interface Access {
  readonly name: string;
  readonly subject: Subject;
  /** `view`, `debug` or a ClusterRole's name. */
  readonly role: string;
}

/** The settings that get another shape than they are written in, and what is worked out from them. */
interface ResolvedSettings {
  readonly defaultResources: Resources;
  /** With `extraDeniedEgress`, `clusterRanges` and the metadata addresses. */
  readonly deniedEgress: readonly string[];
  readonly allowedEgress: readonly EgressException[];
  readonly egressToNamespaces: readonly NamespaceException[];
  readonly allowedIngress: readonly NamespaceException[];
  readonly links: readonly LinkHalf[];
  /** The namespaces of the callers in `links`, by their names. It is complete once all callers are read. */
  readonly linkedNamespaces?: ReadonlyMap<string, string>;
  readonly access: readonly Access[];
  readonly server?: Subject;
  readonly apps?: Apps;
  readonly queue?: Queue;
  /** What the shared services leave of the quota, in the keys that tasks could otherwise use up. */
  readonly roomForTasks?: TextMap;
  readonly retention: { readonly maxAge: number; readonly maxRuns: number };
  readonly accounts: readonly { readonly name: string; readonly annotations: TextMap }[];
  readonly artifactStore?: ArtifactStore;
  readonly profiles: readonly string[];
  /** The settings in which the caller differs from the defaults and its profiles. */
  readonly overrides: readonly string[];
}

/** Every other setting is as the table in core/schema/caller-settings.ts declares it. */
export interface CallerSettings
  extends
    ResolvedSettings,
    Readonly<Omit<FilledSettings, keyof ResolvedSettings | 'extraDeniedEgress' | 'services' | 'objects'>> {}

export interface Caller extends CallerSettings {
  readonly name: string;
  /** The file that declares it. */
  readonly file: string;
  /** Only a caller that names its namespace can do without these two. */
  readonly issuer?: string;
  readonly subject?: string;
  readonly namespace: string;
  readonly services: readonly SharedService[];
  readonly objects: readonly OwnObject[];
}

/** What gives a task its defaults and its limits. */
export interface TaskContext {
  readonly installation: Installation;
  readonly caller: Caller;
}

/** A run once it is checked, with its caller's defaults filled in. */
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
  /** Only a schedule has it. */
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

/** A folder below /workspace that an earlier task in the chain of `needs` keeps. Its copies are on the run's claim. */
export interface Inherited {
  readonly path: string;
  /** The copy that is mounted there. Unset where the task keeps that path itself. */
  readonly copy?: string;
  /** The copies whose files are put there before the steps, in this order. */
  readonly merged: readonly string[];
}

export type When = 'success' | 'failure' | 'always';

/** A step, with the variables, secrets and resources that it inherits from its task. It has `run` or `command`. */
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
  /** Relative to /workspace. */
  readonly path: string;
  readonly secret?: string;
  readonly lfs: boolean;
  readonly submodules: boolean;
}

export interface Artifacts {
  /** Relative to /workspace. */
  readonly paths: readonly string[];
  readonly excluded: readonly string[];
  readonly optional: boolean;
  readonly when: When;
  readonly store: ArtifactStore;
}

export interface Flow {
  /** A task with `when` comes later, so its Job must complete even if the task fails. */
  readonly outlivesFailure: boolean;
  /** Its Job fails if an earlier task has, so that Argo CD too sees the run as failed. */
  readonly carriesVerdict: boolean;
}

interface ResolvedTask extends Process {
  readonly name: string;
  /** For a task that a matrix has made, the name as written. */
  readonly matrixOf?: string;
  readonly steps: readonly [Step, ...Step[]];
  readonly checkout?: Checkout;
  readonly artifacts?: Artifacts;
  readonly retries: { readonly onEviction: number; readonly onFailure: number; readonly onAny: number };
  /** `files` are relative to /workspace. `definition` is a digest of the task's keys that affect the steps' result. */
  readonly skipIfUnchanged?: { readonly files: readonly string[]; readonly definition: string };
  readonly scratch: readonly { readonly path: string; readonly size: string }[];
  readonly inherited: readonly Inherited[];
  /** Its kept folders that a later task gets, each with the name of its copy on the run's claim. */
  readonly handedOn: readonly { readonly path: string; readonly copy: string }[];
  readonly timeout: number;
  readonly pool?: Pool;
  readonly needs: readonly string[];
  /** The length of its longest chain of `needs`. */
  readonly depth: number;
  /** Its `if`, as a step. */
  readonly condition?: Step;
  /** Set where it can be skipped, or a task with `when` comes after it. Its Job then records its outcome by an index. */
  readonly flow?: Flow;
  readonly services: readonly Service[];
  readonly uses: readonly SharedService[];
  readonly keep: readonly KeptVolume[];
  readonly network: Network;
  /** Unset: an empty folder of its own. */
  readonly workspace?: { readonly claim: string; readonly subPath?: string };
}

/** Every other key of a task is as core/schema/run.ts reads it. */
export interface Task
  extends ResolvedTask, Readonly<Omit<TaskInput, keyof ResolvedTask | 'image' | 'cmds' | 'matrix'>> {}
