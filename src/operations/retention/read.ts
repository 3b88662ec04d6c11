// What retire needs to know. A run without Jobs looks as if it had never started, so every doubt about the view ends it.
import pMap from 'p-map';
import { APPLICATIONS, JOBS, NAMESPACES } from '../../core/kinds.js';
import type { Caller, Config, Run } from '../../config/model.js';
import { FailureError } from '../../core/errors.js';
import { groupBy } from '../../core/collections.js';
import { FEW } from '../../kube/client.js';
import type { Clusters } from '../../kube/kubeconfig.js';
import { belowRoot, namespaceMismatch, rootMismatch } from '../right-cluster.js';
import { readRuns, runKey } from '../runs/read.js';
import { type ObservedRun, runStatus } from '../runs/state.js';

/** The config's runs, by caller. Throws unless it has seen all of them. */
export async function observeRuns({ cluster, argocd }: Clusters, config: Config): Promise<Map<Caller, ObservedRun[]>> {
  const { installation } = config;
  const { names } = installation.argocd;
  // Before the Jobs, so that a Job which an Application lists must be there.
  const applications = await belowRoot(argocd, installation, APPLICATIONS);
  refuse(rootMismatch(applications.get(names.root), installation));
  const applied = (application: string, kind: string): string[] =>
    (applications.get(application)?.status?.resources ?? [])
      .filter((resource) => resource.kind === kind && resource.status === 'Synced')
      .map(({ name }) => name);

  async function observe({ namespace }: Caller, runs: readonly Run[]): Promise<ObservedRun[]> {
    const found = await cluster.get(NAMESPACES, { name: namespace });
    if (!found) {
      const isSynced = applied(names.application('callers', namespace), NAMESPACES.kind).length > 0;
      refuse(isSynced ? `Argo CD has synced the namespace ${namespace}, which this cluster lacks` : undefined);
      return runs.map((run) => ({ ...run, status: { state: 'unsynced', tasks: [] } }));
    }
    refuse(namespaceMismatch(found, installation));

    const objects = await readRuns(cluster, installation.keys, { namespace, withReasons: false });
    return runs.map((run) => {
      const tasks = objects.get(runKey(namespace, run.id)) ?? [];
      const jobs = new Set(tasks.map(({ job }) => job.metadata.name));
      const unseen = applied(names.runApplication(namespace, run.id), JOBS.kind).find((name) => !jobs.has(name));
      refuse(unseen && `Argo CD has synced the Job ${namespace}/${unseen}, which this cluster lacks`);
      return { ...run, status: runStatus(run, tasks, installation.keys, cluster.now()) };
    });
  }

  const groups = groupBy(config.runs, ({ caller }) => caller);
  return new Map(await pMap(groups, async ([caller, runs]) => [caller, await observe(caller, runs)] as const, FEW));
}

function refuse(doubt: string | undefined): void {
  if (doubt) throw new FailureError(`nothing was retired: ${doubt}; check --context and --argocd-context`);
}
