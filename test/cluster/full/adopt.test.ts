// A team moves in with what it runs, and out again. The tests follow one another.
import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { container, serviceIn } from '../support/admission.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list, poll } from '../support/kubectl.js';
import { NO_PASSES, statusOf, task } from '../support/operate.js';
import { connects, findings } from '../support/probes.js';

const lab = new Installation('move');
const team = new Installation('move-team');
const [PAYMENTS, SEARCH, PROJECT] = ['payments', 'search', 'move-apps-payments'];
const TEAMS_LABELS = {
  team: 'payments',
  'pod-security.kubernetes.io/enforce': 'privileged',
  'argocd.argoproj.io/managed-by': 'team-argocd',
};
const LISTEN =
  'test -e /data/index.html || cat /proc/sys/kernel/random/uuid >/data/index.html; httpd -p 8081 -h /data; httpd -f -p 8080 -h /data';

const deployment = (name, namespace, line, more = {}, spec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: {
        terminationGracePeriodSeconds: 0,
        containers: [container(BUSYBOX, { command: ['sh', '-c', line], ...more })],
        ...spec,
      },
    },
  },
});
const podOf = (namespace, app) => list(namespace, 'pods', `app=${app}`)[0];
const inPod = (namespace, app, line) => kubectl(['exec', '-n', namespace, `deployment/${app}`, '--', 'sh', '-c', line]);
const openPorts = () => {
  const { podIP } = podOf(PAYMENTS, 'api').status;
  return findings(inPod(SEARCH, 'web', [8080, 8081].map((port) => connects(port, podIP, port)).join('; ')));
};
/** All that would show a restart or a loss. */
const state = () => ({
  pod: [podOf(PAYMENTS, 'api').metadata.uid, podOf(PAYMENTS, 'api').status.containerStatuses[0].restartCount],
  claim: get(PAYMENTS, 'pvc', 'data').metadata.uid,
  address: get(PAYMENTS, 'service', 'api').spec.clusterIP,
  data: inPod(PAYMENTS, 'api', 'cat /data/index.html'),
});
const madeByPaddock = () =>
  list(PAYMENTS, 'networkpolicies,resourcequotas,rolebindings,serviceaccounts,jobs,pvc,configmaps', 'move.dev/managed');

const apps = { repos: [team.repoURL], groups: ['payers'] };
const configure = (payments = {}, search = {}, more = {}) =>
  lab.configure({
    pruner: { ...NO_PASSES, grace: '0s' },
    callers: {
      ...(payments && { payments: { namespace: PAYMENTS, apps, ...payments } }),
      search: { namespace: SEARCH, ...search },
      ...more,
    },
  });
/** Argo CD would otherwise sit out its back-off. */
const retryNow = () => {
  for (const { metadata, operation } of lab.applications()) {
    if (operation)
      kubectl([
        'patch',
        'application',
        metadata.name,
        '-n',
        'argocd',
        '--type=merge',
        '-p',
        '{"status":{"operationState":{"finishedAt":"2020-01-01T00:00:00Z"}}}',
      ]);
  }
};

let before;

beforeAll(async () => {
  apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: PAYMENTS, labels: TEAMS_LABELS } });
  // The label of a run must not make the pruner take the team's claim for an orphan.
  const claim = { name: 'data', namespace: PAYMENTS, labels: { 'move.dev/run': 'gone' } };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  apply(
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: claim,
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } },
    },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...claim, name: 'unused' } },
    deployment('api', PAYMENTS, LISTEN, { volumeMounts: [{ name: 'data', mountPath: '/data' }] }, { volumes }),
    serviceIn(PAYMENTS, { selector: { app: 'api' }, ports: [{ port: 80, targetPort: 8080 }] }, 'api'),
  );
  configure()
    .push({
      'config/runs/payments/hello.yaml': {
        tasks: { go: task('echo hello', { keep: [{ path: '/cache', size: '1Mi' }] }) },
      },
    })
    .bootstrap();
  // This namespace is new, so it needs no handing over.
  await eventually(() => expect(get(SEARCH, 'serviceaccount', 'move-task')).toBeDefined());
  apply(
    deployment('web', SEARCH, 'sleep 3600', {
      env: [{ name: 'API', value: 'http://user:hunter2@api.payments.svc:80/' }],
    }),
  );
  await eventually(() => (before = state()));
  await eventually(() => inPod(SEARCH, 'web', 'true'));
});

afterAll(() => {
  kubectl(['delete', 'applications', '-n', 'argocd', '-l', 'of=move-team', '--wait=false']);
  kubectl(['delete', 'namespace', PAYMENTS, '--wait=false', '--ignore-not-found']);
  team.remove();
  lab.remove();
});

test('a sync changes nothing in a namespace that has not been handed over, and status says so', async () => {
  await eventually(async () => {
    const ofPayments = (await poll('argocd', 'applications', 'move.dev/caller=payments')).map(({ status }) =>
      JSON.stringify(status?.operationState),
    );
    expect(ofPayments).toEqual(Array(3).fill(expect.stringContaining('has not been handed over')));
  });
  expect(madeByPaddock()).toEqual([]);
  expect(Object.keys(get('', 'namespace', PAYMENTS).metadata.labels)).not.toContain('move.dev/managed');
  await eventually(async () =>
    expect((await statusOf(lab)).blockers).toEqual([
      { code: 'not-handed-over', message: expect.stringContaining('payments'), next: 'paddock caller adopt payments' },
    ]),
  );
});

test('adopt predicts the one connection that the fence cuts, and asks before it hands over', async () => {
  const report = await paddock(lab, ['caller', 'adopt', 'payments', '--dry-run']);
  expect(report.status).toBe(1);
  expect(report.stdout.match(/^- .*/gm)).toEqual([
    '- Deployment web in search calls the Service api, and would be cut off from the port 8080',
  ]);
  expect(report.stdout).toMatch(/allowedIngress:\s+search:\s+caller: search\s+ports:\s+- 8080/);
  expect(report.stdout).toMatch(/allowedEgress:\s+payments:\s+caller: payments\s+ports:\s+- 8080/);
  expect(report.stdout).not.toContain('hunter2');
  expect(await paddock(lab, ['caller', 'adopt', 'payments'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--yes'),
  });
  expect(get('', 'namespace', PAYMENTS).metadata.annotations).not.toHaveProperty(['move.dev/handed-over']);
});

test('the namespace is fenced with no restart and nothing lost, and its run and Applications have the name', async () => {
  // Its own fence keeps search from payments so far, so first only that half is opened.
  configure({}, { allowedEgress: { pods: { cidr: '10.244.0.0/16', ports: [8080, 8081] } } }).push();
  await eventually(() => expect(openPorts()).toEqual({ 8080: 'open', 8081: 'open' }));
  expect(await paddock(lab, ['caller', 'adopt', 'payments', '--yes'])).toMatchObject({ status: 0 });
  await eventually(() => {
    retryNow();
    expect(list(PAYMENTS, 'jobs,pvc', 'move.dev/managed')).toHaveLength(2);
  });
  await eventually(() => expect(openPorts()).toEqual({ 8080: 'closed', 8081: 'closed' }));

  const { succeeded, pod } = await lab.ended(PAYMENTS, 'hello', 'go');
  expect([succeeded, pod.metadata.labels['move.dev/caller-name']]).toEqual([true, 'payments']);
  expect(list('argocd', 'applications', 'move.dev/root=move-root,move.dev/caller-name=payments')).toHaveLength(3);
  expect(get('', 'namespace', PAYMENTS).metadata.labels).toMatchObject({
    team: 'payments',
    'move.dev/installation': 'move',
  });
  expect(state()).toEqual(before);
});

test('the link that the report gave restores the connection, on that port only', async () => {
  configure(
    { allowedIngress: { search: { caller: 'search', ports: [8080] } } },
    { allowedEgress: { payments: { caller: 'payments', ports: [8080] } } },
  ).push();
  await eventually(() =>
    expect(
      list(SEARCH, 'networkpolicies')
        .map(({ spec }) => JSON.stringify(spec))
        .join(),
    ).not.toContain('10.244.0.0'),
  );
  await eventually(() => expect(openPorts()).toEqual({ 8080: 'open', 8081: 'closed' }));
  expect(inPod(SEARCH, 'web', 'wget -qO- http://api.payments.svc.cluster.local')).toBe(before.data);
});

describe("the team's own Applications", () => {
  const configMap = (name, namespace = PAYMENTS) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace },
    data: { a: 'b' },
  });
  const ofProxy = {
    app: 'poser',
    'app.kubernetes.io/managed-by': 'paddock',
    'move.dev/network': 'proxy',
    'move.dev/proxy': 'a',
  };
  const poser = deployment('poser', PAYMENTS, 'true');
  poser.spec.template.metadata.labels = ofProxy;
  const timed = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'timed' },
    spec: { activeDeadlineSeconds: 60, containers: [container(BUSYBOX)] },
  };
  const REFUSED = {
    policy: [
      {
        apiVersion: 'networking.k8s.io/v1',
        kind: 'NetworkPolicy',
        metadata: { name: 'all' },
        spec: { podSelector: {}, ingress: [{}] },
      },
      'not permitted in project',
    ],
    elsewhere: [configMap('there', SEARCH), 'not permitted in project'],
    quota: [
      { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'move-running' } },
      'not permitted in project',
    ],
    labels: [configMap('beside'), 'Namespace is not permitted in project'],
    exposed: [serviceIn(PAYMENTS, { type: 'NodePort' }, 'exposed'), 'allowedServiceTypes'],
    poser: [poser, "those of Paddock's own"],
    account: [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'move-task-cloud' } }, 'part of the fence'],
    timed: [timed, 'maxRunningTasks'],
  };
  const outcome = (name) => JSON.stringify(get('argocd', 'application', `team-${name}`).status?.operationState);

  beforeAll(() => {
    const folders = {
      ...Object.fromEntries(Object.entries(REFUSED).map(([name, [object]]) => [name, object])),
      worker: deployment('worker', PAYMENTS, 'sleep 3600'),
    };
    team.write(Object.fromEntries(Object.entries(folders).map(([name, object]) => [`${name}/object.yaml`, object])));
    team.git('add', '-A');
    team.git('commit', '-qm', 'Deploy');
    team.git('push', '-q', 'origin', 'main');
    const relabel = {
      syncOptions: ['CreateNamespace=true'],
      managedNamespaceMetadata: { labels: { 'pod-security.kubernetes.io/enforce': 'privileged' } },
    };
    apply(
      ...Object.keys(folders).map((path) => ({
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'Application',
        metadata: { name: `team-${path}`, namespace: 'argocd', labels: { of: 'move-team' } },
        spec: {
          project: PROJECT,
          source: { repoURL: team.repoURL, path, targetRevision: 'main' },
          destination: { server: 'https://kubernetes.default.svc', namespace: PAYMENTS },
          syncPolicy: { automated: {}, retry: { limit: 0 }, ...(path === 'labels' && relabel) },
        },
      })),
    );
  });

  test('one syncs, and its pod takes no place of the tasks', async () => {
    await eventually(() => inPod(PAYMENTS, 'worker', 'true'));
    expect(get(PAYMENTS, 'resourcequota', 'move-running').status.used.pods).toBe('0');
  });

  test.each(Object.entries(REFUSED))('the one named %s does not', async (name, [, said]) => {
    await eventually(() => expect(outcome(name)).toContain(said), 180);
    kubectl(['delete', 'application', `team-${name}`, '-n', 'argocd', '--wait=false']);
  });

  test("Argo CD's own enforcer lets the group manage that project's Applications, and no others", () => {
    const [{ name, groups, policies }] = get('argocd', 'appproject', PROJECT).spec.roles;
    team.write({ 'policy.csv': [...policies, `g, ${groups[0]}, proj:${PROJECT}:${name}`].join('\n') });
    const may = (action, application) => {
      const asked = ['admin', 'settings', 'rbac', 'can', 'payers', action, 'applications', application];
      try {
        return execFileSync('argocd', [...asked, '--policy-file', team.path('policy.csv')], {
          encoding: 'utf8',
        }).trim();
      } catch (error) {
        return error.stdout.trim();
      }
    };
    expect(['create', 'get', 'sync', 'override'].map((action) => may(action, `${PROJECT}/shop`))).toEqual([
      'Yes',
      'Yes',
      'Yes',
      'No',
    ]);
    expect([may('get', 'move-runs-payments/any'), may('create', `${PROJECT}/move-run-a`)]).toEqual(['No', 'No']);
  });
});

test('renaming the caller runs nothing again', async () => {
  const { uid } = list(PAYMENTS, 'jobs')[0].metadata;
  configure(null, {}, { billing: { namespace: PAYMENTS, apps } });
  lab.push({
    'config/runs/billing/hello.yaml': lab.read('config/runs/payments/hello.yaml'),
    'config/runs/payments': null,
  });
  await lab.synced();
  await eventually(() =>
    expect(list('argocd', 'applications', 'move.dev/root=move-root,move.dev/caller-name=billing')).toHaveLength(3),
  );
  expect([list(PAYMENTS, 'jobs').map(({ metadata }) => metadata.uid), lab.pods(PAYMENTS, 'hello').length]).toEqual([
    [uid],
    1,
  ]);
});

test("when the caller leaves, neither the pruner nor purge takes anything of the team's", async () => {
  configure(null).push({ 'config/runs/billing': null });
  await lab.synced();
  await eventually(async () => {
    await paddock(lab, ['prune']);
    expect(list(PAYMENTS, 'jobs')).toEqual([]);
  });
  expect(get('argocd', 'appproject', PROJECT)).toBeUndefined();
  await eventually(async () =>
    expect(await paddock(lab, ['caller', 'purge', PAYMENTS, '--yes'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("payments stays, without Paddock's objects"),
    }),
  );

  await eventually(() => expect(madeByPaddock()).toEqual([]));
  const { labels, annotations = {}, deletionTimestamp } = get('', 'namespace', PAYMENTS).metadata;
  expect([labels, annotations, deletionTimestamp]).toEqual([
    { 'kubernetes.io/metadata.name': PAYMENTS, ...TEAMS_LABELS },
    {},
    undefined,
  ]);
  expect(list('argocd', 'appprojects', 'move.dev/caller=payments')).toEqual([]);
  expect(get(PAYMENTS, 'configmap', 'unused').metadata.annotations).not.toHaveProperty(['move.dev/unwanted-since']);
  expect([state(), podOf(PAYMENTS, 'worker').status.phase]).toEqual([before, 'Running']);
});
