// What Argo CD makes of commits, drift and accidents.
import ipaddr from 'ipaddr.js';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list, tryKubectl } from '../support/kubectl.js';
import { task } from '../support/probes.js';

const paddock = new Installation('ops');
const [ana, bob, cy] = ['ana', 'bob', 'cy'].map((subject) => paddock.namespaceOf(subject));
const HOLD = 'ops-hold-policies';
const server = { kind: 'User', name: 'ops-server' };

const may = (user, verb, resource, namespace) =>
  tryKubectl(['auth', 'can-i', verb, resource, '-n', namespace, '--as', user]).stdout.trim();
const opened = () => get(ana, 'networkpolicy', 'ops-egress').spec.egress[2].to.map(({ ipBlock }) => ipBlock.cidr);
const identities = () => list(ana, 'jobs,pods', 'ops.dev/run=once').map(({ metadata }) => metadata.uid);

beforeAll(async () => {
  paddock.configure({
    networkPolicy: 'unenforced',
    argocd: { repoURL: paddock.repoURL, destination: { name: 'in-cluster' } },
  });
  paddock.push({
    'config/callers/ana.yaml': { subject: 'ana' },
    'config/callers/bob.yaml': { subject: 'bob', access: { bob: { user: 'bob', role: 'view' } }, quota: { pods: 5 } },
    'config/callers/served.yaml': { subject: 'served', server },
    'config/runs/ana/once.yaml': { tasks: { first: task('true'), second: task('true', { needs: ['first'] }) } },
    'config/runs/bob/cache.yaml': { tasks: { fill: task('touch /cache/file', { keep: [{ path: '/cache' }] }) } },
  });
  await paddock.bootstrap().synced();
});

afterAll(() => {
  kubectl(['delete', 'validatingadmissionpolicy,validatingadmissionpolicybinding', HOLD, '--ignore-not-found']);
  paddock.remove();
});

test('a deleted policy is healed', async () => {
  const before = get(ana, 'networkpolicy', 'ops-egress');
  kubectl(['delete', 'networkpolicy', 'ops-egress', '-n', ana]);

  await eventually(() => expect(get(ana, 'networkpolicy', 'ops-egress')?.spec).toEqual(before.spec));
  expect(get(ana, 'networkpolicy', 'ops-egress').metadata.uid).not.toBe(before.metadata.uid);
});

test('reverting a policy commit restores the old policy, and the old role of a binding', async () => {
  const before = opened();
  const opensTestNet = () => opened().some((cidr) => ipaddr.parse('203.0.113.1').match(ipaddr.parseCIDR(cidr)));
  expect(opensTestNet()).toBe(true);
  const role = () => get(paddock.namespaceOf('served'), 'rolebinding', 'ops-runs')?.roleRef.name;
  paddock.push({
    'config/callers/ana.yaml': { subject: 'ana', extraDeniedEgress: ['203.0.113.0/24'] },
    'config/callers/served.yaml': { subject: 'served', server, runRole: 'view' },
  });
  await eventually(() => expect([opensTestNet(), role()]).toEqual([false, 'view']));

  paddock.git('revert', '--no-edit', 'HEAD');
  paddock.git('push', '-q', 'origin', 'main');
  await eventually(() => expect([opened(), role()]).toEqual([before, 'ops-runs']));
});

test('a run that arrives with its caller gets no pod before the policies exist', async () => {
  const rule = {
    apiGroups: ['networking.k8s.io'],
    apiVersions: ['v1'],
    operations: ['CREATE'],
    resources: ['networkpolicies'],
  };
  const admission = (kind, spec) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name: HOLD },
    spec,
  });
  apply(
    admission('ValidatingAdmissionPolicy', {
      matchConstraints: { resourceRules: [rule] },
      validations: [{ expression: `object.metadata.namespace != '${cy}'` }],
    }),
    admission('ValidatingAdmissionPolicyBinding', { policyName: HOLD, validationActions: ['Deny'] }),
  );
  paddock.push({
    'config/callers/cy.yaml': { subject: 'cy' },
    'config/runs/cy/first.yaml': { tasks: { go: task('true') } },
  });

  await eventually(() =>
    expect(
      list(cy, 'events')
        .map(({ message }) => message)
        .join(),
    ).toMatch(/serviceaccount "ops-task" not found/),
  );
  expect([list(cy, 'jobs').length, list(cy, 'networkpolicies').length, list(cy, 'pods').length]).toEqual([1, 0, 0]);

  kubectl(['delete', 'validatingadmissionpolicybinding', HOLD]);
  const { succeeded, pod } = await paddock.ended(cy, 'first', 'go');
  const created = list(cy, 'networkpolicies').map(({ metadata }) => metadata.creationTimestamp);
  expect(succeeded).toBe(true);
  expect(created.map((time) => time <= pod.metadata.creationTimestamp)).toEqual([true, true, true, true]);
});

test('a removed caller loses its access and accounts, and keeps its namespace, fence and claim', async () => {
  await paddock.ended(bob, 'cache', 'fill');
  expect(may('bob', 'list', 'pods', bob)).toBe('yes');

  await paddock.push({ 'config/callers/bob.yaml': null, 'config/runs/bob': null }).synced();

  const names = (kind) =>
    list(bob, kind, 'ops.dev/managed').map(({ metadata }) => metadata.deletionTimestamp ?? metadata.name);
  expect(may('bob', 'list', 'pods', bob)).toBe('no');
  expect(get('', 'namespace', bob).status.phase).toBe('Active');
  expect(names('serviceaccounts,rolebindings')).toEqual(['ops-pruner']);
  expect(names('networkpolicies')).toEqual(['ops-egress', 'ops-fail-closed', 'ops-ingress', 'ops-proxy-ingress']);
  expect(names('resourcequotas')).toEqual(['ops', 'ops-running']);
  expect(names('persistentvolumeclaims')).toEqual([expect.stringMatching(/^keep-fill-cache-/)]);
});

test('a finished Job does not run again after an unrelated commit, new defaults, or the loss of its ApplicationSet', async () => {
  await paddock.ended(ana, 'once', 'second');
  const before = identities();
  expect(before).toHaveLength(4);

  await paddock.push({ 'README.md': 'Unrelated.\n' }).synced();
  expect(identities()).toEqual(before);

  const job = paddock.files()[`runs/${ana}/once/task-first.yaml`];
  paddock.configure({
    argocd: { repoURL: paddock.repoURL, destination: { name: 'in-cluster' } },
    defaults: { maxTaskDuration: '5m', podLabels: { team: 'a' }, volumeSize: '2Gi' },
  });
  await paddock.push().synced();
  expect(paddock.files()[`runs/${ana}/once/task-first.yaml`]).not.toBe(job);
  expect(identities()).toEqual(before);

  const application = () => paddock.applications().find(({ spec }) => spec.source.path.endsWith('/once'))?.metadata.uid;
  const lost = application();
  kubectl(['delete', 'applicationset', 'ops-runs', '-n', 'argocd']);
  await eventually(() => expect([lost, undefined]).not.toContain(application()));
  await paddock.synced();
  expect(identities()).toEqual(before);
});

test("a policy that is slipped into a run's folder is refused by the runs' project", async () => {
  const spec = { podSelector: {}, policyTypes: ['Egress'], egress: [{}] };
  const policy = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: 'hole' }, spec };
  paddock.push({ [`dist/runs/${ana}/once/hole.yaml`]: policy });

  await eventually(() => {
    const { status } = paddock.applications().find(({ spec: { source } }) => source.path.endsWith('/once'));
    expect(JSON.stringify(status.operationState)).toMatch(/NetworkPolicy is not permitted in project ops-runs/);
  });
  expect(get(ana, 'networkpolicy', 'hole')).toBeUndefined();
});
