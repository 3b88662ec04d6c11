// Blockers in Argo CD. What follows from an earlier one is left out.
import type { Caller } from '../../config/model.js';
import { byCaller, sharedBy } from '../../config/shared.js';
import type { SetFolder } from '../../core/argocd-names.js';
import type { Application, ApplicationSet } from '../../core/argocd-objects.js';
import { ALL_FOLDERS, FOLDERS } from '../../core/folders.js';
import { APPLICATION_SETS, APPLICATIONS, DEPLOYMENTS, PROJECTS } from '../../core/kinds.js';
import { someOf } from '../../core/text.js';
import { unless } from '../../kube/api-error.js';
import { type ArgoHealth, isOverdue, readArgoHealth } from '../../kube/argocd/health.js';
import { trueCondition } from '../../kube/tasks.js';
import { listOfInstallation, rootMismatch } from '../right-cluster.js';
import { deletionBlockers, type Expected, findingOf, isRecent, type SyncState } from './application.js';
import type { Blocker, StatusContext } from './check.js';

const INSTALL = 'https://raw.githubusercontent.com/argoproj/argo-cd/stable/manifests/install.yaml';
const REFRESH = 'argocd.argoproj.io/application-set-refresh=true';
/** A working controller takes up a new ApplicationSet at once. */
const NEW_SET_SECONDS = 60;

export interface ArgoFindings {
  readonly blockers: readonly Blocker[];
  /** The Applications that an ordinary sync has yet to bring up to date. */
  readonly syncing: readonly Expected[];
}

interface ArgoState {
  readonly root?: Application;
  readonly isRootSyncing: boolean;
  readonly sets: ReadonlyMap<string, ApplicationSet>;
  readonly health: ArgoHealth;
}

export async function argocdFindings(context: StatusContext): Promise<ArgoFindings> {
  const { argocd, installation, argoNames: names, commands } = context;
  const { namespace } = installation.argocd;
  // The root is read before what it makes, so that a sync which ends meanwhile leaves nothing missing.
  const applications = await listOfInstallation(argocd, installation, APPLICATIONS).catch(unless(404));
  const [projects, sets] = await Promise.all([
    listOfInstallation(argocd, installation, PROJECTS).catch(unless(404)),
    listOfInstallation(argocd, installation, APPLICATION_SETS).catch(unless(404)),
  ]);
  if (!applications || !projects || !sets) {
    const message =
      "Argo CD's CRDs are missing from this cluster; install Argo CD, or name its cluster with --argocd-context";
    const next = `${commands.argocdKubectl} apply --server-side -f ${INSTALL}`;
    return { blockers: [{ code: 'argocd-missing', message, next }], syncing: [] };
  }

  const root = applications.get(names.root);
  const ofRoot: Expected = { name: names.root, of: 'the root', folder: FOLDERS.argocd.name };
  const isRootSyncing = root !== undefined && findingOf(root, ofRoot, context) === 'syncing';
  const inUse = ALL_FOLDERS.filter(({ onDemand }) => !onDemand || context.callers.some(hasOwnObjects));
  const missingProjects = (root && !isRootSyncing ? inUse.map(({ name }) => names.of(name)) : [names.root])
    .filter((name) => !projects.has(name))
    .map((name): Blocker => {
      const next = name === names.root ? commands.bootstrap : describeRoot(context);
      return { code: 'project-missing', message: `the AppProject ${name} is missing`, next };
    });
  const mismatch = rootMismatch(root, installation);
  if (mismatch) {
    const code = root ? 'application-error' : 'application-missing';
    return { blockers: [...missingProjects, { code, message: mismatch, next: commands.bootstrap }], syncing: [] };
  }

  const state = { root, isRootSyncing, sets, health: await readArgoHealth(argocd, namespace, names) };
  const ofSets = setFindings(state, context);
  const stopped = await stoppedControllerBlockers(context);
  const expected = [ofRoot, ...expectedApplications(context)];
  // An ApplicationSet may have made one since they were listed.
  for (const { name } of expected.filter(
    (each) => state.health.generated.has(each.name) && !applications.has(each.name),
  )) {
    const late = await argocd.get(APPLICATIONS, { namespace, name });
    if (late) applications.set(name, late);
  }
  const findings = expected.map((each): SyncState => {
    const application = applications.get(each.name);
    if (application) return findingOf(application, each, context);
    if (!each.set) return isRootSyncing ? 'syncing' : whyMissing(each, state, context);
    const ofSet = stopped[0] ?? ofSets.get(each.set);
    return ofSet ?? whyMissing(each, state, context);
  });
  return {
    blockers: [
      ...missingProjects,
      ...stopped,
      ...[...ofSets.values(), ...findings].filter((finding) => typeof finding === 'object'),
      ...deletionBlockers([...applications.values()], context),
      ...absentNamespaces(context, applications),
    ],
    syncing: expected.filter((_each, index) => findings[index] === 'syncing'),
  };
}

function describeRoot({ argoNames, commands }: StatusContext): string {
  return `${commands.argocdKubectl} describe application ${argoNames.root}`;
}

/** Of each ApplicationSet that is not healthy, by its name. */
function setFindings({ isRootSyncing, sets, health }: ArgoState, context: StatusContext): Map<string, SyncState> {
  const findingFor = (name: string, problem: string): SyncState => {
    const set = sets.get(name);
    const message = `the ApplicationSet ${name} ${problem}`;
    if (!set) {
      return isRootSyncing ? 'syncing' : { code: 'application-missing', message, next: describeRoot(context) };
    }
    if (writesToDeleted(set))
      return restartBlocker(`it keeps writing to an Application of ${name} that is gone`, context);
    if (isOverdue(set, context.argocd.now()))
      return restartBlocker('it has not reconciled since the pruner asked it to', context);
    // The set may see a new named caller before the root has made its projects, and then tries again in three minutes.
    const lacksProject = /references project \S+ which does not exist/.test(
      trueCondition(set, 'ErrorOccurred')?.message ?? '',
    );
    if (lacksProject && (isRootSyncing || context.checkout.isJustPushed(FOLDERS.argocd.name))) return 'syncing';
    if (set.metadata.deletionTimestamp || set.status?.conditions?.length) {
      // After an error, the controller would not look at git again for three minutes.
      const kubectl = context.commands.argocdKubectl;
      const next = `${kubectl} describe applicationset ${name} && ${kubectl} annotate applicationset ${name} --overwrite ${REFRESH}`;
      return { code: 'application-error', message, next };
    }
    const isNew = isRecent(set.metadata.creationTimestamp, context.argocd.now(), NEW_SET_SECONDS);
    return isNew ? 'syncing' : restartBlocker(`it has never reconciled the ApplicationSet ${name}`, context);
  };
  const problems = health.problems.filter(({ kind }) => kind === APPLICATION_SETS.kind);
  return new Map(problems.map(({ name, problem }) => [name, findingFor(name, problem)]));
}

function whyMissing(
  { name, of, folder, set }: Expected,
  { root, health }: ArgoState,
  context: StatusContext,
): SyncState {
  const { checkout } = context;
  const subject = `the Application ${name} (${of})`;
  const missing = (why: string, next: string): Blocker => ({
    code: 'application-missing',
    message: `${subject} is missing${why}`,
    next,
  });
  if (!set) return missing('', describeRoot(context));
  if (health.generated.has(name)) return restartBlocker(`it has not replaced ${subject}, which was deleted`, context);

  const isNewToArgo = checkout.differsIn(root?.status?.sync?.revision, folder);
  if (isNewToArgo !== undefined && checkout.isJustPushed(folder)) return 'syncing';
  if (isNewToArgo === false && checkout.isPushed(folder)) {
    const symptom = `it has not made ${subject}, though Argo CD has its commit; after a push, give it three minutes`;
    return restartBlocker(symptom, context);
  }
  return missing(': its folder is not pushed, or Argo CD has not fetched it yet', 'git status && git push');
}

/** With the context of another cluster, Argo CD has nothing to complain of, and there is no fence to compare. */
function absentNamespaces(
  { callers, namespaces, argoNames, commands }: StatusContext,
  applications: ReadonlyMap<string, Application>,
): Blocker[] {
  const isSynced = (namespace: string): boolean =>
    applications.get(argoNames.application('callers', namespace))?.status?.sync?.status === 'Synced';
  const absent = callers.filter(({ namespace }) => isSynced(namespace) && !namespaces.has(namespace));
  if (absent.length === 0) return [];
  const message = `this cluster lacks the namespace of ${someOf(absent.map(({ name }) => name))}, although Argo CD has synced it; check --context`;
  return [{ code: 'fence-missing', message, next: `${commands.kubectl} cluster-info` }];
}

function hasOwnObjects({ objects, queue }: Caller): boolean {
  return objects.length > 0 || queue !== undefined;
}

function expectedApplications({ callers, runs, schedules, argoNames: names }: StatusContext): Expected[] {
  const workOf = byCaller([...runs, ...schedules]);
  const shares = (caller: Caller): boolean => {
    const work = workOf.get(caller.name) ?? [];
    const { claims, proxies } = sharedBy(caller, work);
    return claims.length + proxies.size + caller.services.length > 0 || work.some(({ timing }) => timing);
  };
  const each = (folder: Exclude<SetFolder, 'runs'>, what: string, having: readonly Caller[]): Expected[] =>
    having.map(({ name, namespace }) => ({
      name: names.application(folder, namespace),
      of: `${what} ${name}`,
      folder: `${folder}/${namespace}`,
      set: names.of(folder),
    }));
  return [
    { name: names.of('platform'), of: 'the platform', folder: FOLDERS.platform.name },
    ...each('callers', 'caller', callers),
    ...each('shared', 'claims, proxies, services and schedules of', callers.filter(shares)),
    ...each('objects', 'own objects and queue of', callers.filter(hasOwnObjects)),
    ...runs.map(({ caller, id, status }) => ({
      name: names.runApplication(caller.namespace, id),
      of: `run ${caller.name}/${id}`,
      folder: `${FOLDERS.runs.name}/${caller.namespace}/${id}`,
      set: names.of('runs'),
      run: status,
    })),
  ];
}

/** Both Argo CD's own manifests and its Helm chart set this label. */
const SELECTOR = 'app.kubernetes.io/component=applicationset-controller';

/**
 * When the ApplicationSet controller stops, the ApplicationSets keep their last status and look healthy. A Deployment
 * that is not found, or may not be read, is no blocker: the symptoms are reported too.
 */
async function stoppedControllerBlockers({ argocd, installation, commands }: StatusContext): Promise<Blocker[]> {
  const deployments = await argocd
    .list(DEPLOYMENTS, { namespace: installation.argocd.namespace, labelSelector: SELECTOR })
    .catch(unless(403));
  const [first] = deployments ?? [];
  if (!first || deployments?.some(({ status }) => status?.readyReplicas)) return [];
  const { name } = first.metadata;
  const step = first.spec.replicas === 0 ? `scale deployment ${name} --replicas 1` : `describe deployment ${name}`;
  const message = `Argo CD's ApplicationSet controller is down: ${name} has no ready pod, so no run or caller is added or removed`;
  return [{ code: 'applicationset-controller', message, next: `${commands.argocdKubectl} ${step}` }];
}

function restartBlocker(symptom: string, { commands }: StatusContext): Blocker {
  return {
    code: 'applicationset-controller',
    message: `Argo CD's ApplicationSet controller is down or has a stale cache: ${symptom}`,
    next: `${commands.argocdKubectl} rollout restart deployment -l ${SELECTOR}`,
  };
}

/** Whether the controller keeps writing to an Application that is gone. Argo CD 3.4.6 mends that. */
function writesToDeleted(set: ApplicationSet): boolean {
  return /applications?\.argoproj\.io "[^"]+" not found/i.test(trueCondition(set, 'ErrorOccurred')?.message ?? '');
}
