// What the pruner's manifests and its program agree on: its files, its settings, and what it may delete.
import { watchedSets, type ArgoNames } from './argocd-names.js';
import { groupBy } from './collections.js';
import * as kinds from './kinds.js';
import type { ObjectNames } from './names.js';

/** The kinds that the pruner may delete in a caller's namespace. */
export const PRUNED_KINDS: readonly kinds.Kind[] = [
  kinds.CONFIG_MAPS,
  kinds.CLAIMS,
  kinds.PODS,
  kinds.SECRETS,
  kinds.SERVICES,
  kinds.DEPLOYMENTS,
  kinds.JOBS,
  kinds.LEASES,
  kinds.NETWORK_POLICIES,
];

export interface RbacRule {
  readonly apiGroups: string[];
  readonly resources: string[];
  readonly verbs: string[];
  readonly resourceNames?: string[];
}

export type PrunerRights = Record<
  'callerNamespace' | 'serverNamespace' | 'cluster' | 'systemNamespace' | 'argocdNamespace',
  RbacRule[]
>;

/** Every right that the pruner uses, by where it has it. */
export function prunerRights({ names, argocd }: { names: ObjectNames; argocd: { names: ArgoNames } }): PrunerRights {
  const rules = (verbs: string[], ...over: readonly kinds.Kind[]): RbacRule[] =>
    [...groupBy(over, kinds.groupOf)].map(([group, own]) => ({
      apiGroups: [group],
      resources: own.map(({ plural }) => plural),
      verbs,
    }));
  const only = (resourceNames: string[], all: readonly RbacRule[]): RbacRule[] =>
    all.map((rule) => ({ ...rule, resourceNames }));
  // `patch` is for the marks.
  const prune = ['list', 'patch', 'delete'];
  const setStatus = { ...kinds.APPLICATION_SETS, plural: `${kinds.APPLICATION_SETS.plural}/status` };
  return {
    callerNamespace: [
      ...rules(prune, ...PRUNED_KINDS.filter((kind) => kind !== kinds.SECRETS)),
      ...rules(['list'], kinds.QUOTAS),
      // Only an Event says why a Job's pod was refused.
      ...rules(['create', 'list'], kinds.EVENTS),
    ],
    // To list Secrets is to read them, and only a server's runs have any.
    serverNamespace: rules(prune, kinds.SECRETS),
    cluster: rules(['get', 'list'], kinds.NAMESPACES),
    systemNamespace: [
      ...rules(['create'], kinds.LEASES),
      ...only([names.pruner], rules(['get', 'patch'], kinds.LEASES)),
    ],
    argocdNamespace: [
      ...rules(['get', 'list'], kinds.APPLICATIONS),
      ...rules(['get'], kinds.APPLICATION_SETS),
      ...only(watchedSets(argocd.names), rules(['patch'], setStatus)),
    ],
  };
}

/** What the pruner needs of paddock.yaml. The CronJob reads it as JSON from its ConfigMap. */
export interface PassSettings {
  readonly name: string;
  readonly labelDomain: string;
  readonly namespacePrefix: string;
  readonly argocdNamespace: string;
  readonly argocdNamePrefix: string;
  /** Whether Argo CD runs in the callers' cluster. */
  readonly argocdInCluster: boolean;
  readonly hasArgocdKubeconfig: boolean;
  readonly graceSeconds: number;
  readonly maxDeletes: number;
  readonly dryRun: boolean;
}

/** Where the CronJob's container finds its files. */
export const POD_FILES = {
  folder: '/pruner',
  program: 'pruner.js',
  yamlParser: 'yaml.js',
  settings: 'settings.json',
  argocdFolder: '/argocd',
  argocdKubeconfig: 'kubeconfig',
} as const;
