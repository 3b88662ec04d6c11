import { expect, test } from 'vitest';
import { iso, listed, manifests } from '../../pruner/support/manifests.js';
import { eventually, get, kubectl, list, tryKubectl } from '../support/kubectl.js';
import { create, PrunerStage, setStatus, summaryOf } from '../support/pruner-stage.js';

const stage = new PrunerStage('rules');
const now = () => Date.now() / 1000;
const EXPIRED = { expires: '2020-01-01T00:00:00Z' };
const SERVER = { server: { kind: 'User', name: 'ci' } };

test('a kept claim is marked, unmarked when wanted again, and deleted once it has expired', async () => {
  const ns = await stage.caller({ keepVolumes: '1h' });
  create(ns.keptClaim('cache'), ns.keptClaim('brief', { notes: { 'keep-for': '0s', expires: 'tomorrow' } }));
  const expiry = () => get(ns.namespace, 'pvc', 'cache').metadata.annotations?.['rules.dev/expires'];

  expect(await stage.pass()).toEqual(['mark brief', 'mark cache']);
  expect(Date.parse(expiry()) / 1000 - now()).toBeCloseTo(3600, -2);

  create(ns.sharedApplication([listed('cache'), listed('brief', { requiresPruning: true })]));
  expect(await stage.pass()).toEqual(['unmark cache', 'delete brief']);
  expect(expiry()).toBeUndefined();
  expect(ns.present()).toEqual(['cache']);
});

test("a server's expiry is honoured, but not for a mounted or pinned claim, or after the caller has left", async () => {
  const [ns, left] = [await stage.caller(SERVER), await stage.caller(SERVER)];
  create(
    ns.keptClaim('due', { notes: EXPIRED }),
    ns.keptClaim('later', { notes: { expires: iso(now() + 600) } }),
    ns.keptClaim('mounted', { notes: EXPIRED }),
    ns.pod('user', { claim: 'mounted' }),
    ns.keptClaim('pinned', { notes: EXPIRED, labels: { keep: 'true' } }),
    left.keptClaim('stranded', { notes: EXPIRED }),
  );
  kubectl(['delete', 'application', left.callerApplication().metadata.name, '-n', 'argocd']);
  expect(await stage.pass()).toEqual(['unmark mounted', 'unmark pinned', 'delete due']);
  expect(left.present()).toEqual(['stranded']);
});

test("the quota's refusal of a declared claim evicts the oldest spare claim, and only that", async () => {
  const ns = await stage.caller({ quota: { 'requests.storage': '3Gi' }, maxVolumeSize: '3Gi' });
  await eventually(() => expect(get(ns.namespace, 'quota', 'rules').status.used).toBeDefined());
  const unwantedFor = (hours) => ({ notes: { expires: iso(now() + (24 - hours) * 3600) } });
  create(ns.keptClaim('recent', unwantedFor(1)), ns.keptClaim('oldest', unwantedFor(5)), ns.keptClaim('declared'));
  const createNew = () => tryKubectl(['create', '-f', '-'], JSON.stringify(ns.keptClaim('new')));
  const operationState = { phase: 'Running', operation: {}, startedAt: iso(now()), message: createNew().stderr };
  create(ns.sharedApplication([listed('declared'), listed('new')], { sync: { status: 'OutOfSync' }, operationState }));

  expect([await stage.pass(), await stage.pass()]).toEqual([['delete oldest'], []]);
  await eventually(() => expect(createNew().stderr).toBe(''), 60);
});

test('orphans go in order, each with an Event, and a policy only after the last pod', async () => {
  const ns = await stage.caller({ ...SERVER, maxTaskDuration: '1s' });
  const run = 'gone';
  const job = create(ns.job('job', { run, claim: 'workspace' }), ns.deployment('deployment', { run }));
  create(ns.claim('workspace', { run }), ns.policy('policy', { run }), ns.service('service', { run }));
  create(ns.configMap('map', { run }), ns.secret('secret', { run }), ns.secret('foreign', {}));
  create(ns.runApplication('live'), ns.job('declared', { run: 'live' }));
  const lingering = ns.pod('pod', { run });
  create({ ...lingering, metadata: { ...lingering.metadata, finalizers: ['example.com/linger'] } });
  await eventually(() => expect(list(ns.namespace, 'pods')).toHaveLength(4));
  await ns.settled();

  expect((await stage.pass()).filter((line) => !line.startsWith('mark'))).toEqual([]);
  const deleted = (await stage.pass()).filter((line) => !line.includes('deployment-'));
  expect(deleted).toEqual(['job', 'deployment', 'pod', 'map', 'secret', 'service'].map((name) => `delete ${name}`));
  await eventually(() => expect(list(ns.namespace, 'pods', 'rules.dev/run=gone')).toHaveLength(1));
  expect(await stage.pass()).toEqual(['delete workspace']);

  kubectl(['patch', 'pod', 'pod', '-n', ns.namespace, '--type=merge', '-p', '{"metadata":{"finalizers":null}}']);
  expect(await stage.pass()).toEqual(['delete policy']);
  expect(ns.present()).toEqual(['declared', 'foreign']);

  const events = ns.events('Pruning').filter(({ involvedObject }) => !involvedObject.name.startsWith('deployment-'));
  expect(events).toHaveLength(8);
  expect(events.find(({ involvedObject }) => involvedObject.uid === job.metadata.uid).message).toContain('run gone');
});

test("a fresh Lease or a young pod keeps a server's run alive, and a pod whose Job is gone is an orphan", async () => {
  const ns = await stage.caller(SERVER);
  create(ns.lease('fresh', { run: 'leased', renewed: now(), seconds: 600 }), ns.service('leased', { run: 'leased' }));
  create(ns.lease('lapsed', { run: 'dead', renewed: now() - 600 }), ns.service('dead', { run: 'dead' }));
  create(ns.pod('busy', { run: 'busy' }), ns.job('job', { run: 'leased' }));
  setStatus(create(ns.pod('done', { run: 'done' })), { phase: 'Succeeded' });
  await eventually(() => expect(list(ns.namespace, 'pods')).toHaveLength(3));
  kubectl(['delete', 'job', 'job', '-n', ns.namespace, '--cascade=orphan']);

  await eventually(async () => {
    await stage.pass();
    expect(ns.present()).toEqual(['busy', 'fresh', 'leased']);
  }, 20);
});

test('a stuck task fails with its reason, frees its place, and gets no pod afterwards', async () => {
  const ns = await stage.caller({ maxPending: '1s', quota: { pods: 2 } });
  await eventually(() => expect(get(ns.namespace, 'quota', 'rules').status.used).toBeDefined());
  const run = 'slow';
  create(ns.runApplication(run), ns.job('started', { run }), ns.job('unscheduled', { run }));
  await eventually(() => expect(list(ns.namespace, 'pods')).toHaveLength(2));
  const state = { running: { startedAt: iso(now()) } };
  const step = { name: 'step-1', image: 'x', imageID: 'x', ready: false, restartCount: 0, state };
  setStatus({ kind: 'Pod', ...list(ns.namespace, 'pods', 'job-name=started')[0] }, { containerStatuses: [step] });
  create(ns.job('queued', { run }));
  await ns.settled();
  await eventually(async () => expect(await stage.pass({ dryRun: true })).toHaveLength(2), 20);

  expect(await stage.pass()).toEqual(['cancel queued', 'cancel unscheduled']);
  for (const name of ['queued', 'unscheduled']) {
    await eventually(() => {
      const { metadata, status } = get(ns.namespace, 'job', name);
      expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'Failed', status: 'True' }));
      expect(metadata.annotations['rules.dev/stopped']).toBe('waited-too-long');
    }, 60);
  }
  expect(list(ns.namespace, 'pods').map(({ metadata }) => metadata.labels['job-name'])).toEqual(['started']);
  expect(ns.events('WaitedTooLong')).toHaveLength(2);
  expect(await stage.pass()).toEqual([]);
});

test('namespaces of a longer prefix, without the label, or terminating are not even read', async () => {
  const closing = await stage.caller();
  const held = closing.configMap('held', { run: 'gone' });
  create({ ...held, metadata: { ...held.metadata, finalizers: ['example.com/linger'] } });
  kubectl(['delete', 'namespace', closing.namespace, '--wait=false']);
  const others = { 'rules-test-0123456789abcdef': { 'rules.dev/managed': 'true' }, 'rules-0123456789abcdef': {} };
  for (const [name, labels] of Object.entries(others)) {
    create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
    create(manifests('rules', name).configMap('orphan', { run: 'gone' }));
  }
  expect(await stage.report()).toMatchObject({ namespaces: 0, actions: [] });
});

test("--dry-run only reads, and no pass prints a Secret's value or is sent its data", async () => {
  const ns = await stage.caller(SERVER);
  // `apply` copies the value into an annotation, which is metadata.
  kubectl(['apply', '-f', '-'], JSON.stringify(ns.secret('applied', { run: 'live' })));
  create(ns.runApplication('live'), ns.secret('secret', { run: 'gone' }), ns.keptClaim('cache', { notes: EXPIRED }));
  const proxy = await stage.proxy(() => {});

  const { status, stdout } = await stage.command(['--dry-run', '--format', 'json'], proxy.url).ended;
  const report = JSON.parse(stdout);
  expect([status, summaryOf(report)]).toEqual([0, ['mark secret', 'delete cache']]);
  expect(report.counts).toMatchObject({ mark: 1, delete: 1, keep: 1, fail: 0 });
  expect(report.actions).toContainEqual({
    action: 'keep',
    kind: 'Secret',
    caller: 'current',
    namespace: ns.namespace,
    name: 'applied',
    reason: 'git declares its run',
  });
  expect(new Set(proxy.seen.map(({ method }) => method))).toEqual(new Set(['GET']));

  await stage.pass({ proxy: proxy.url });
  const real = await stage.command([], proxy.url).ended;
  expect(real.stdout).toContain(`delete Secret ${ns.namespace}/secret: the run gone`);
  const encoded = Buffer.from('hunter2-value').toString('base64');
  expect(proxy.seen.map(({ reply }) => reply).join()).not.toContain(encoded);
  expect(stdout + real.stdout + JSON.stringify(list(ns.namespace, 'events'))).not.toContain('hunter2');
});

test('the command writes nothing with pruner.dryRun set, or where --argocd-context was forgotten', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', { notes: EXPIRED }));
  const { repoURL } = stage.installation;
  stage.installation.write({
    'dry/paddock.yaml': { name: 'rules', argocd: { repoURL }, pruner: { dryRun: true } },
    'edge/paddock.yaml': { name: 'rules', argocd: { repoURL, namePrefix: 'edge-', destination: { name: 'edge' } } },
  });
  const [dry, edge] = await Promise.all(['dry', 'edge'].map((dir) => stage.command(['--config', dir]).ended));
  expect(dry).toMatchObject({ status: 0, stdout: expect.stringMatching(/^delete .*\nDry run, nothing was written/) });
  expect(edge).toMatchObject({ status: 2, stderr: expect.stringContaining('--argocd-context is needed') });
  expect(get(ns.namespace, 'pvc', 'cache').metadata.annotations).toEqual({ 'rules.dev/expires': EXPIRED.expires });
});

test("without its binding for a server's Secrets a pass fails, unless that caller has left git", async () => {
  const ns = await stage.caller(SERVER);
  create(ns.configMap('map', { run: 'gone' }));
  kubectl(['delete', 'rolebinding', 'rules-pruner-secrets', '-n', ns.namespace]);
  await eventually(async () =>
    expect((await stage.report({ dryRun: true })).actions).toMatchObject([
      { action: 'fail', reason: expect.stringContaining('lacks the right to list secrets') },
    ]),
  );
  kubectl(['delete', 'application', ns.callerApplication().metadata.name, '-n', 'argocd']);
  expect((await stage.report()).actions).toMatchObject([{ action: 'keep', name: 'map' }]);
});

test('maxDeletes caps a pass, and the next one goes on', async () => {
  const ns = await stage.caller();
  create(...['a', 'b', 'c'].map((name) => ns.keptClaim(name, { notes: EXPIRED })));
  const first = await stage.report({ maxDeletes: 2 });
  expect([summaryOf(first).length, first.left, ns.present().length]).toEqual([2, 1, 1]);
  expect(await stage.pass({ maxDeletes: 2 })).toHaveLength(1);
});

test("the pruner's account has no rights beyond callers' namespaces, its Lease and asking Argo CD", async () => {
  const [{ namespace }, served] = [await stage.caller(), await stage.caller(SERVER)];
  const account = '--as=system:serviceaccount:rules-system:rules-pruner';
  const may = (line) => tryKubectl(['auth', 'can-i', account, ...line.split(' ')]).stdout.trim() === 'yes';
  const allowed = [
    `list secrets -n ${served.namespace}`,
    'patch leases/rules-pruner -n rules-system',
    'patch applicationsets.argoproj.io/rules-runs --subresource=status -n argocd',
  ];
  const refused = [
    ...[namespace, 'argocd', 'kube-system', 'default', 'rules-system'].flatMap((other) => [
      `list secrets -n ${other}`,
      `get secrets -n ${other}`,
    ]),
    'list secrets -A',
    'delete namespaces',
    'patch namespaces',
    'patch applications.argoproj.io -n argocd',
    'patch applicationsets.argoproj.io/rules-runs -n argocd',
    'patch applicationsets.argoproj.io/other --subresource=status -n argocd',
    'patch leases/other -n rules-system',
    `create pods -n ${namespace}`,
    `delete resourcequotas -n ${namespace}`,
  ];
  expect([...allowed, ...refused].filter(may)).toEqual(allowed);
});
