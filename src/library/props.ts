// The props of the public constructs. Their keys, types and documentation are generated from the config's schemas.
import type { ONLY_IN_CONFIG } from '../config/props.js';
import type { MainFile, RunFile, ScheduleFile } from './props.generated.js';

/** Read-only at every depth, and without the values in `Except`. */
type Frozen<Value, Except = never> = Value extends Except
  ? never
  : Value extends object
    ? { readonly [Key in keyof Value]: Frozen<Value[Key], Except> }
    : Value;

type Needs<Props, Key extends keyof Props> = Props & Required<Pick<Props, Key>>;
type EntryOf<Map> =
  Exclude<Map, undefined | readonly unknown[]> extends Readonly<Record<string, infer Entry>> ? Entry : never;

/** A caller with no layer below it, so that `null` has nothing to remove. */
type Settings = Frozen<EntryOf<MainFile['callers']>, null>;
type Access = Required<EntryOf<Settings['access']>>;
type Server = Required<NonNullable<Settings['server']>>;

/** What a file in `config/runs/<caller>/` holds. */
export type RunProps = Frozen<(RunFile & { defaults?: undefined }) | RunWithDefaults>;

type TaskLayer = { [Key in keyof RunFile['tasks'][string]]?: RunFile['tasks'][string][Key] | null };
type RunWithDefaults = Omit<RunFile, 'tasks' | 'defaults'> & { defaults: TaskLayer; tasks: Record<string, TaskLayer> };

/** The keys of paddock.yaml, the runs and the schedules. */
export interface PaddockProps extends Frozen<MainFile> {
  /** By the name of their caller, and then by their id. */
  readonly runs?: Readonly<Record<string, Readonly<Record<string, RunProps>>>>;
  /** By the name of their caller, and then by their own. Each is what a file in `config/schedules/<caller>/` holds. */
  readonly schedules?: Readonly<Record<string, Readonly<Record<string, Frozen<ScheduleFile>>>>>;
}

/** A Kubernetes quantity, such as `2`, `'500m'` or `'8Gi'`. */
export type Quantity = EntryOf<Settings['quota']>;

/** A TCP port, a range such as `'8000-8100'`, or either with a protocol: `'53/UDP'`. */
export type Port = NonNullable<AllowedEgress['ports']>[number];

/** The names of one installation, and what its cluster is like. Give the same to every construct of it. */
export interface InstallationProps extends Pick<
  PaddockProps,
  'name' | 'labelDomain' | 'namespacePrefix' | 'platform' | 'ipFamilies' | 'policyForm' | 'clusterDns' | 'clusterRanges'
> {}

type Egress = EntryOf<Settings['allowedEgress']>;
type Ingress = EntryOf<Settings['allowedIngress']>;

/** An address range that pods may reach. */
export interface AllowedEgress extends Needs<Pick<Egress, 'cidr' | 'ports'>, 'cidr'> {}

/** Pods that may be reached, in a namespace that is no caller's. */
export interface AllowedEgressToNamespace extends Needs<Omit<Egress, 'cidr' | 'caller'>, 'namespace'> {}

/** Pods that may connect, in a namespace that is no caller's. */
export interface AllowedIngress extends Needs<Omit<Ingress, 'caller'>, 'namespace'> {}

/** One half of a link. The `CallerNamespace` of that name, in the same App, has the other. */
export interface LinkHalf {
  /** The other construct's `callerName`. */
  readonly caller: string;
  /** Narrows the link to those of the other caller's open pods that have these labels. */
  readonly podLabels?: Ingress['podLabels'];
  /** Both halves list the same ports. */
  readonly ports: readonly Port[];
}

/** One subject, and its role. */
export type AccessGrant = Pick<Access, 'role'> &
  (Pick<Access, 'user'> | Pick<Access, 'group'> | Pick<Access, 'serviceAccount'>);

export type ServerSubject =
  | (Pick<Server, 'name'> & { readonly kind: 'User' | 'Group' })
  | (Pick<Server, 'name' | 'namespace'> & { readonly kind: 'ServiceAccount' });

/** In the config another layer may complete these entries. Here each must be whole. */
interface WholeEntries {
  readonly allowedEgress?:
    Readonly<Record<string, AllowedEgress | AllowedEgressToNamespace | LinkHalf>> | readonly string[];
  readonly allowedIngress?: Readonly<Record<string, AllowedIngress | LinkHalf>>;
  readonly access?: Readonly<Record<string, AccessGrant>>;
  readonly server?: ServerSubject;
}

type NamespaceSettings = Omit<Settings, (typeof ONLY_IN_CONFIG)[number]>;

export interface CallerNamespaceProps extends WithWholeEntries<NamespaceSettings>, CallerRolesProps {
  /** What reports call the caller; the construct's id. */
  readonly callerName?: string;
}

type WithWholeEntries<Props> = {
  [Key in keyof Props]: Key extends keyof WholeEntries ? WholeEntries[Key] : Props[Key];
};

export interface CallerRolesProps {
  /** The installation's names; those of one named paddock. */
  readonly installation?: InstallationProps;
}
