// Each folder of the output, and what it holds. Projects, sync annotations, the file plan and the reports follow this.
import * as kinds from './kinds.js';

/** One sort of object in a folder. */
export interface Content {
  readonly kind: kinds.Kind;
  /** What a report calls several of them. */
  readonly word: string;
  /** Argo CD applies a wave only once all lower ones are applied and healthy. Unset: 0. */
  readonly wave?: number;
  /** What the object survives: the deletion of its Application, or also its removal from git. Unset: neither. */
  readonly outlives?: 'application' | 'git';
}

export interface Folder {
  readonly name: 'argocd' | 'platform' | 'callers' | 'shared' | 'objects' | 'runs';
  /** What its subfolders stand for. Each of the deepest is one Application; without any, the folder itself is. */
  readonly levels: readonly ('namespace' | 'run')[];
  readonly description: string;
  /** Whether all objects stay when their Application goes, for the pruner to remove. */
  readonly leftToPruner?: boolean;
  /** Whether its project admits only the kinds in use. Where there are none, it has no project. */
  readonly onDemand?: boolean;
  readonly holds: Readonly<Record<string, Content>>;
}

/** Applied once by hand: the Application and the project of `argocd/`. */
export const BOOTSTRAP_FILE = 'bootstrap.yaml';

/** In each folder of a caller: its name, which an ApplicationSet cannot tell from the path. It is no manifest. */
export const PARAMS_FILE = 'application.params';

/** At the top of an output that a program's `write()` made. */
export const PROGRAM_MARK = '.written-by-a-program';

/** Every pod needs an account or someone's rights. These come after the policies, so no pod exists before they do. */
const AFTER_THE_FENCE = 1;
/** The policies and the Service of a proxy or a shared service come before its pod. */
const BEFORE_THE_POD = -1;

export const FOLDERS = {
  argocd: {
    name: 'argocd',
    levels: [],
    description: "Paddock's projects, ApplicationSets and platform Application",
    // Deleting the root deletes nothing else. An Application whose project has gone first could never be deleted.
    holds: {
      project: { kind: kinds.PROJECTS, word: 'projects', wave: -1, outlives: 'application' },
      // A named caller's Applications need theirs to finish their own deletion.
      projectOfNamed: { kind: kinds.PROJECTS, word: 'projects', wave: -1, outlives: 'git' },
      application: { kind: kinds.APPLICATIONS, word: 'Applications', outlives: 'application' },
      applicationSet: { kind: kinds.APPLICATION_SETS, word: 'ApplicationSets', outlives: 'application' },
    },
  },
  platform: {
    name: 'platform',
    levels: [],
    description: 'The system namespace, the ClusterRoles and the pruner',
    holds: {
      namespace: { kind: kinds.NAMESPACES, word: 'namespaces', outlives: 'git' },
      admissionPolicy: { kind: kinds.ADMISSION_POLICIES, word: 'admission policies', outlives: 'application' },
      admissionBinding: { kind: kinds.ADMISSION_BINDINGS, word: 'admission policies', outlives: 'application' },
      clusterRole: { kind: kinds.CLUSTER_ROLES, word: 'ClusterRoles' },
      clusterBinding: { kind: kinds.CLUSTER_ROLE_BINDINGS, word: 'ClusterRoleBindings' },
      role: { kind: kinds.ROLES, word: 'Roles' },
      binding: { kind: kinds.ROLE_BINDINGS, word: 'RoleBindings' },
      account: { kind: kinds.ACCOUNTS, word: 'accounts' },
      policy: { kind: kinds.NETWORK_POLICIES, word: 'policies' },
      pruner: { kind: kinds.CRON_JOBS, word: 'pruners' },
      prunerProgram: { kind: kinds.CONFIG_MAPS, word: 'programs of the pruner' },
      canary: { kind: kinds.DEPLOYMENTS, word: 'canaries' },
      canaryService: { kind: kinds.SERVICES, word: 'canaries' },
      // The project admits it without `alerts` too, or Argo CD could not prune it once that key is removed.
      alerts: { kind: kinds.PROMETHEUS_RULES, word: 'alerts' },
    },
  },
  callers: {
    name: 'callers',
    levels: ['namespace'],
    description: "Callers' namespaces and their fences",
    holds: {
      namespace: { kind: kinds.NAMESPACES, word: 'namespaces', outlives: 'git' },
      policy: { kind: kinds.NETWORK_POLICIES, word: 'policies', outlives: 'application' },
      // A caller that leaves git keeps its fence, and none of its links.
      link: { kind: kinds.NETWORK_POLICIES, word: 'links' },
      quota: { kind: kinds.QUOTAS, word: 'quotas', outlives: 'application' },
      defaults: { kind: kinds.LIMIT_RANGES, word: 'default resources', outlives: 'application' },
      access: { kind: kinds.ROLE_BINDINGS, word: 'RoleBindings', wave: AFTER_THE_FENCE },
      // The pruner needs it to clear away the runs of a caller that has left.
      prunerAccess: { kind: kinds.ROLE_BINDINGS, word: 'RoleBindings', outlives: 'application' },
      account: { kind: kinds.ACCOUNTS, word: 'accounts', wave: AFTER_THE_FENCE },
    },
  },
  shared: {
    name: 'shared',
    levels: ['namespace'],
    description: "Callers' kept claims, egress proxies, services and schedules",
    holds: {
      keptClaim: { kind: kinds.CLAIMS, word: 'kept claims', outlives: 'git' },
      // A new Service gets a new address, and running tasks know only the old one.
      proxy: { kind: kinds.DEPLOYMENTS, word: 'proxies', outlives: 'application' },
      proxyConfiguration: { kind: kinds.CONFIG_MAPS, word: 'proxies', outlives: 'application' },
      proxyService: { kind: kinds.SERVICES, word: 'proxies', wave: BEFORE_THE_POD, outlives: 'application' },
      proxyPolicy: {
        kind: kinds.NETWORK_POLICIES,
        word: 'proxies',
        wave: BEFORE_THE_POD,
        outlives: 'application',
      },
      service: { kind: kinds.DEPLOYMENTS, word: 'services', outlives: 'application' },
      serviceAddress: { kind: kinds.SERVICES, word: 'services', wave: BEFORE_THE_POD, outlives: 'application' },
      servicePolicy: { kind: kinds.NETWORK_POLICIES, word: 'services', wave: BEFORE_THE_POD, outlives: 'application' },
      // It must stop ticking as soon as it leaves git.
      schedule: { kind: kinds.CRON_JOBS, word: 'schedules' },
    },
  },
  // Apart from `callers/`, so that an object which the cluster refuses holds up nothing of the fence.
  objects: {
    name: 'objects',
    levels: ['namespace'],
    description: "Callers' own objects and queues",
    onDemand: true,
    holds: {
      queue: { kind: kinds.LOCAL_QUEUES, word: 'queues' },
      claim: { kind: kinds.CLAIMS, word: 'claims', outlives: 'git' },
    },
  },
  runs: {
    name: 'runs',
    levels: ['namespace', 'run'],
    description: "Runs' Jobs and workspaces",
    // Argo CD creates a missing Job again, so it must never delete one.
    leftToPruner: true,
    holds: {
      job: { kind: kinds.JOBS, word: 'Jobs', outlives: 'git' },
      workspace: { kind: kinds.CLAIMS, word: 'workspace claims', outlives: 'git' },
    },
  },
} as const satisfies { readonly [Name in Folder['name']]: Folder & { readonly name: Name } };

export const ALL_FOLDERS: readonly Folder[] = Object.values(FOLDERS);

export function folderNamed(name: string | undefined): Folder | undefined {
  return ALL_FOLDERS.find((folder) => folder.name === name);
}

/** In the order of `holds`, each once. */
export function kindsIn({ holds }: Folder): kinds.Kind[] {
  return [...new Set(Object.values(holds).map(({ kind }) => kind))];
}

/** Whether a file of the output has a name that synth could give it. */
export function isWrittenBySynth(path: string): boolean {
  return path.endsWith('.yaml') || path.endsWith(`/${PARAMS_FILE}`);
}
