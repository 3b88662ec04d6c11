// What the checks of `paddock status` share: what they start from, and the form of a blocker.
import type { Caller, Config, Installation, Run, Schedule } from '../../config/model.js';
import type { ApiObject } from '../../core/api-objects.js';
import type { ArgoNames } from '../../core/argocd-names.js';
import { NAMESPACES } from '../../core/kinds.js';
import type { Client, ListOptions } from '../../kube/client.js';
import type { Clusters } from '../../kube/kubeconfig.js';
import { isManaged } from '../../kube/ownership.js';
import { readRuns, runKey } from '../runs/read.js';
import { type ObservedRun, runStatus } from '../runs/state.js';
import type { WorkingCopy } from './working-copy.js';

export interface StatusQuery extends Clusters {
  readonly config: Config;
  /** Unset: all callers. */
  readonly only?: Caller;
  readonly checkout: WorkingCopy;
  /** How the next commands start and end, with the contexts and folders that status itself was given. */
  readonly commands: {
    readonly kubectl: string;
    /** With Argo CD's namespace. */
    readonly argocdKubectl: string;
    readonly bootstrap: string;
    readonly purge: string;
    readonly verifyLive: string;
    /** For a command that has --config and --context. */
    paddock(...words: readonly string[]): string;
    diff(caller: Caller): string;
  };
}

export interface StatusContext extends StatusQuery {
  readonly installation: Installation;
  readonly argoNames: ArgoNames;
  readonly callers: readonly Caller[];
  /** The callers whose namespace exists and is Paddock's. */
  readonly present: readonly Caller[];
  readonly namespaces: ReadonlyMap<string, ApiObject>;
  readonly runs: readonly ObservedRun[];
  readonly schedules: readonly Schedule[];
  /** The `runKey`s of runs that have Jobs and are not in the config. */
  readonly undeclared: readonly string[];
  /** Lists Paddock's objects of all callers in one request, or those of the one caller. */
  readonly managed: ListOptions;
}

export async function readStatusContext(query: StatusQuery): Promise<StatusContext> {
  const { cluster, config, only } = query;
  const { installation } = config;
  const { keys } = installation;
  const callers = only ? [only] : config.callers;
  const namespaces = new Map((await namespacesOf(cluster, only)).map((each) => [each.metadata.name, each]));
  const present = callers.filter(({ namespace }) => {
    const found = namespaces.get(namespace);
    return found && isManaged(found.metadata, keys);
  });

  const objects = await readRuns(cluster, keys, { namespace: only?.namespace, withReasons: true });
  const observe = (run: Run): ObservedRun => {
    const key = runKey(run.caller.namespace, run.id);
    const status = runStatus(run, objects.get(key) ?? [], keys, cluster.now());
    objects.delete(key);
    return { ...run, status };
  };
  const isAsked = ({ caller }: Run): boolean => !only || caller === only;
  const [runs, schedules] = [config.runs.filter(isAsked).map(observe), config.schedules.filter(isAsked)];
  const managed = { namespace: only?.namespace, labelSelector: `${keys.managed}=true` };
  const [argoNames, undeclared] = [installation.argocd.names, [...objects.keys()]];
  return { ...query, installation, argoNames, callers, present, namespaces, runs, schedules, undeclared, managed };
}

async function namespacesOf(cluster: Client, only: Caller | undefined): Promise<ApiObject[]> {
  if (!only) return cluster.listMetadata(NAMESPACES);
  const found = await cluster.get(NAMESPACES, { name: only.namespace });
  return found ? [found] : [];
}

/** In the order in which to mend them. A foreign namespace comes before the bootstrap, which would take it over. */
export const CODES = [
  'output-stale',
  'argocd-missing',
  'namespace-foreign',
  'not-handed-over',
  'project-missing',
  'applicationset-controller',
  'application-missing',
  'definition-missing',
  'refused',
  'application-error',
  'application-out-of-sync',
  'admission-missing',
  'fence-missing',
  'fence-drifted',
  'policies-not-enforced',
  'dns-unreachable',
  'node-unreachable',
  'proxy-lost',
  'pruner-rights',
  'pruner-failing',
  'secret-missing',
  'storage-class-missing',
  'cluster-too-old',
  'helper-down',
  'task-stuck',
  'long-wait',
  'schedule-stopped',
  'schedule-failing',
  'caller-left',
  'unchecked',
] as const;

/** How long what may pass by itself can last before it is a blocker. */
export const PATIENCE_SECONDS = 10 * 60;

export interface Blocker {
  readonly code: (typeof CODES)[number];
  readonly message: string;
  /** A command. */
  readonly next: string;
}

export function sortBlockers(blockers: readonly Blocker[]): Blocker[] {
  const distinct = new Map(blockers.map((blocker) => [blocker.message, blocker]));
  return [...distinct.values()].sort((a, b) => CODES.indexOf(a.code) - CODES.indexOf(b.code));
}
