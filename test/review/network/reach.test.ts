import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readManifests } from '../../../src/manifests/manifest.js';
import { reach } from '../../../src/review/network/reach.js';
import { connectionLine } from '../../../src/review/report/connections.js';
import { workspace } from '../../support/workspace.js';
import { usualTree } from '../support/lasting.js';
import { manifestsOf, pod, policy } from '../support/manifests.js';

const web = pod('shop', 'web', { app: 'web' });
const closed = (spec) => policy('shop', 'fence', { podSelector: {}, policyTypes: ['Ingress', 'Egress'], ...spec });
const lines = (...objects) => reach(manifestsOf(...objects)).connections.map(connectionLine);
const EVERYWHERE = ['shop/web (Pod) -> 0.0.0.0/0: all ports', 'shop/web (Pod) -> ::/0: all ports'];

test('the JSON form gives ranges by their ends, in both families', () => {
  const to = [{ ipBlock: { cidr: '10.0.0.0/8', except: ['10.128.0.0/9'] } }, { ipBlock: { cidr: '2001:db8::/126' } }];
  const folder = workspace({
    'm/web.json': JSON.stringify(web),
    'm/deep/fence.yml': closed({ egress: [{ to, ports: [{ port: 80, endPort: 90 }, { protocol: 'SCTP' }] }] }),
  });
  const { status, stdout } = folder.paddock('reach', 'm', '--format', 'json');
  const from = { workload: 'shop/web', kind: 'Pod' };
  const ports = { TCP: [[80, 90]], SCTP: [[1, 65535]] };
  expect(status).toBe(0);
  expect(JSON.parse(stdout).connections).toEqual([
    { from, to: { range: ['10.0.0.0', '10.127.255.255'] }, ports },
    { from, to: { range: ['2001:db8::', '2001:db8::3'] }, ports },
  ]);
});

test.each([
  ['an empty to', closed({ egress: [{ to: [] }] })],
  ['an empty rule', closed({ egress: [null] })],
  ['a rule whose only field is unknown', closed({ egress: [{ _to: [{ podSelector: {} }] }] })],
  ['no egress rules and no policyTypes', policy('shop', 'fence', { podSelector: {}, egress: [] })],
])('%s lets everything out', (_name, fence) => {
  expect(lines(web, fence)).toEqual(EVERYWHERE);
});

test('of two policies with one name only the later counts, as after kubectl apply', () => {
  const { connections, warnings } = reach(manifestsOf(web, closed({ egress: [{}] }), closed({})));
  expect(connections).toEqual([]);
  expect(warnings).toEqual(['all.yaml:3 NetworkPolicy fence is replaced by a later one of the same name']);
});

test('a CronJob is a workload', () => {
  const template = { metadata: { labels: { app: 'report' } } };
  const metadata = { name: 'report', namespace: 'shop' };
  const cronJob = { apiVersion: 'batch/v1', kind: 'CronJob', metadata, spec: { jobTemplate: { spec: { template } } } };
  const fence = closed({
    egress: [{ to: [{ podSelector: {} }] }],
    ingress: [{ from: [{ podSelector: { matchLabels: { app: 'report' } } }] }],
  });
  expect(lines(web, cronJob, fence)).toEqual(['shop/report (CronJob) -> shop/web (Pod): all ports']);
});

test.each([
  ['cilium.io/v2', 'CiliumNetworkPolicy'],
  ['cilium.io/v2', 'CiliumClusterwideNetworkPolicy'],
  ['projectcalico.org/v3', 'NetworkPolicy'],
  ['crd.projectcalico.org/v1', 'GlobalNetworkPolicy'],
  ['policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy'],
  ['policy.networking.k8s.io/v1alpha1', 'BaselineAdminNetworkPolicy'],
  ['extensions/v1beta1', 'NetworkPolicy'],
])('%s %s is named in a warning and not evaluated', (apiVersion, kind) => {
  const { connections, warnings } = reach(manifestsOf(web, { ...closed({}), apiVersion, kind }));
  expect(connections).toHaveLength(4);
  expect(warnings).toEqual([expect.stringContaining(`all.yaml:3 ${kind} fence (${apiVersion}) is not modelled`)]);
});

test('warnings go to standard error, and name unknown fields and links', () => {
  const folder = workspace({ 'm/fence.yaml': closed({ egress: [{ too: [] }] }) });
  symlinkSync('fence.yaml', folder.path('m/link.yaml'));
  const { status, stderr } = folder.paddock('reach', 'm');
  expect(status).toBe(0);
  expect(stderr).toContain('m/fence.yaml:1 NetworkPolicy fence has the unknown field spec.egress[0].too');
  expect(stderr).toContain('m/link.yaml is no regular file');
});

test.each([
  [{ to: [{ ipBlock: { cidr: '10.0.0.0/33' } }] }, 'to[0].ipBlock.cidr: is no IPv4 or IPv6 range'],
  [{ to: [{ ipBlock: { cidr: '10.0.0.0/8', except: ['10.0.0.0/8'] } }] }, 'strictly within'],
  [{ to: [{ ipBlock: { cidr: '::/0', except: ['10.0.0.0/8'] } }] }, 'strictly within'],
  [{ to: [{ ipBlock: { cidr: '::/0', except: ['::ffff:10.0.0.0/104'] } }] }, 'except[0]: is no IPv4 or IPv6 range'],
  [{ to: [{}] }, 'needs either an ipBlock or selectors'],
  [{ to: [{ podSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }] }, 'need values'],
  [{ to: [{ podSelector: JSON.parse('{"matchLabels": {"__proto__": "x"}}') }] }, 'no label key'],
  [{ ports: [{ port: '80' }] }, 'ports[0].port'],
  [{ ports: [{ port: 90, endPort: 80 }] }, 'endPort'],
  [{ ports: [{ protocol: 'tcp' }] }, 'ports[0].protocol'],
])('a policy that the API server would refuse is bad input: %j', (rule, cause) => {
  expect(() => lines(closed({ egress: [rule] }))).toThrow(cause);
});

test('a missing folder is bad input', () => {
  expect(workspace().paddock('reach', 'nowhere')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('nowhere is no folder'),
  });
});

const custom = (apiVersion, kind, spec = {}) => ({
  apiVersion,
  kind,
  metadata: { namespace: 'shop', name: 'web' },
  spec,
});

test.each([
  ['argoproj.io/v1alpha1', 'Rollout'],
  ['apps.kruise.io/v1alpha1', 'CloneSet'],
])('a %s %s is a workload, with the labels of its template', (apiVersion, kind) => {
  const fence = closed({ podSelector: { matchLabels: { app: 'web' } }, egress: [{}] });
  const { connections, warnings } = reach(manifestsOf(custom(apiVersion, kind, { template: web }), fence));
  expect(connections.map(connectionLine)).toEqual(EVERYWHERE.map((line) => line.replace('Pod', kind)));
  expect(warnings).toEqual([]);
});

test('each custom kind that may make pods gets one warning', () => {
  const database = custom('postgresql.cnpg.io/v1', 'Cluster', { instances: 3 });
  const podless = [custom('cert-manager.io/v1', 'Certificate'), custom('networking.k8s.io/v1', 'Ingress')];
  expect(reach(manifestsOf(web, database, database, ...podless)).warnings).toEqual([
    'all.yaml:3 Cluster web (postgresql.cnpg.io/v1), with 1 more, is of a custom kind; any pods that it makes are not listed',
  ]);
});

test('a policy whose name the API server refuses is bad input, since it would isolate nothing', () => {
  expect(() => lines(web, policy('shop', 'Deny_All', { podSelector: {} }))).toThrow(
    'all.yaml:3 the API server would refuse NetworkPolicy Deny_All: metadata.name',
  );
});

test('a label whose value is null is empty, on a pod and in a selector', () => {
  const selecting = (value) => closed({ podSelector: { matchLabels: { canary: value } } });
  expect(lines(pod('shop', 'web', { canary: null }), selecting(''))).toEqual([]);
  expect(lines(pod('shop', 'web', { canary: '' }), selecting(null))).toEqual([]);
  expect(lines(pod('shop', 'web', { canary: null }), selecting('null'))).toHaveLength(4);
});

test('a folder without workloads says so, lest its answer be taken for a closed network', () => {
  expect(reach(manifestsOf(closed({})))).toEqual({
    connections: [],
    warnings: [expect.stringContaining('no workloads')],
  });
});

test("in Paddock's output, a service is reached by the tasks and schedules that name it, on its ports", () => {
  const { connections } = reach(readManifests(usualTree()));
  const toServices = connections.filter(({ to }) => to.workload?.includes('/service-')).map(connectionLine);
  expect(toServices.map((line) => line.replace(/\S+\/|-[0-9a-f]{10}\b/g, ''))).toEqual([
    'build-go (Job) -> service-db (Deployment): TCP 5432',
    'schedule-nightly (CronJob) -> service-db (Deployment): TCP 5432',
  ]);
});
