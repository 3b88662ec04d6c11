// Whether the pruner may do its work, and does.
import pMap from 'p-map';
import type { Caller } from '../../config/model.js';
import { formatDuration } from '../../core/duration.js';
import { ACCESS_REVIEWS, CRON_JOBS, JOBS } from '../../core/kinds.js';
import { prunerRights, type RbacRule } from '../../core/pruner-settings.js';
import { compareText, someOf } from '../../core/text.js';
import { formatTime, parseTime } from '../../core/time.js';
import { REQUESTS_AT_ONCE } from '../../kube/client.js';
import { hasEnded, hasSucceeded } from '../../kube/tasks.js';
import { oldestFirst } from '../runs/read.js';
import { type Blocker, PATIENCE_SECONDS, type StatusContext } from './check.js';
import { missedTick } from './schedules.js';

interface Right {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

export async function prunerRightBlockers(context: StatusContext): Promise<Blocker[]> {
  const { cluster, installation, present, commands } = context;
  const { names, argocd } = installation;
  const user = `system:serviceaccount:${names.systemNamespace}:${names.pruner}`;
  const groups = ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${names.systemNamespace}`];
  const rights = prunerRights(installation);
  const wanted = [
    ...expand(rights.cluster),
    ...expand(rights.systemNamespace, names.systemNamespace),
    ...expand(argocd.inCluster ? rights.argocdNamespace : [], argocd.namespace),
    ...inEach(present, rights.callerNamespace),
    ...inEach(
      present.filter(({ server }) => server),
      rights.serverNamespace,
    ),
  ];
  const reviews = await pMap(
    wanted,
    (resourceAttributes) => cluster.create(ACCESS_REVIEWS, undefined, { spec: { user, groups, resourceAttributes } }),
    REQUESTS_AT_ONCE,
  );
  const lacking = wanted.filter((_right, index) => !reviews[index]?.status.allowed).map(wordsOf);
  if (lacking.length === 0) return [];
  const next = `${commands.kubectl} auth can-i --as ${user} ${lacking[0]}`;
  return [{ code: 'pruner-rights', message: `the pruner lacks the right to ${someOf(lacking)}`, next }];
}

/**
 * All callers bind the same role. So every right is checked for the first caller, and one right for each of the others.
 */
function inEach(callers: readonly Caller[], rules: readonly RbacRule[]): Right[] {
  return callers.flatMap(({ namespace }, index) => expand(rules, namespace).slice(0, index === 0 ? undefined : 1));
}

function expand(rules: readonly RbacRule[], namespace?: string): Right[] {
  return rules.flatMap(({ apiGroups, resources, verbs, resourceNames = [undefined] }) =>
    apiGroups.flatMap((group) =>
      resources.flatMap((path) => {
        const [resource = '', subresource] = path.split('/');
        return verbs.flatMap((verb) =>
          resourceNames.map((name) => ({ verb, group, resource, subresource, namespace, name })),
        );
      }),
    ),
  );
}

function wordsOf({ verb, group, resource, subresource, namespace, name }: Right): string {
  const target = `${resource}${group && `.${group}`}${name ? `/${name}` : ''}`;
  return [verb, target, subresource && `--subresource ${subresource}`, namespace && `-n ${namespace}`]
    .filter(Boolean)
    .join(' ');
}

export async function prunerHealth(context: StatusContext): Promise<{ lastSuccess?: string; blockers: Blocker[] }> {
  const { cluster, installation, commands } = context;
  const { systemNamespace: namespace, pruner: name } = installation.names;
  const kubectl = `${commands.kubectl} -n ${namespace}`;
  const cronJob = await cluster.get(CRON_JOBS, { namespace, name });
  const jobs = await cluster.list(JOBS, { namespace, labelSelector: `${installation.keys.component}=pruner` });
  jobs.sort(oldestFirst);
  const successes = [cronJob?.status?.lastSuccessfulTime, ...jobs.map(({ status }) => status?.completionTime)];
  const lastSuccess = successes
    .filter((time) => time !== undefined)
    .sort(compareText)
    .at(-1);
  const failing = (what: string, next: string): { lastSuccess?: string; blockers: Blocker[] } => {
    const message = `the pruner's ${what}; ${lastSuccess ? `it last succeeded at ${lastSuccess}` : 'it has never succeeded'}`;
    return { lastSuccess, blockers: [{ code: 'pruner-failing', message, next }] };
  };

  if (!cronJob) return failing('CronJob is missing', commands.bootstrap);
  if (cronJob.spec.suspend)
    return failing('CronJob is suspended', `${kubectl} patch cronjob ${name} -p '{"spec":{"suspend":false}}'`);
  const missed = missedTick(cronJob, cluster.now());
  if (missed) return failing(`pass of ${formatTime(missed)} has not started`, `${kubectl} describe cronjob ${name}`);
  const ended = jobs.findLast(hasEnded);
  if (ended && !hasSucceeded(ended)) return failing('last Job failed', `${kubectl} logs job/${ended.metadata.name}`);
  // A pass takes seconds. One that cannot pull its image stays active until its deadline.
  const stuck = jobs.find(
    (job) => !hasEnded(job) && cluster.now() - (parseTime(job.metadata.creationTimestamp) ?? 0) > PATIENCE_SECONDS,
  );
  if (!stuck) return { lastSuccess, blockers: [] };
  return failing(
    `Job has not ended after ${formatDuration(PATIENCE_SECONDS)}`,
    `${kubectl} describe job,pod -l job-name=${stuck.metadata.name}`,
  );
}
