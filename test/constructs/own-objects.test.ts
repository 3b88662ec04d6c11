import { expect, test } from 'vitest';
import { ANA, configOf, problemsOf, render } from '../support/config.js';

const MONITOR = { apiVersion: 'monitoring.coreos.com/v1', kind: 'PodMonitor', spec: { sampleLimit: 10 } };
const OPTIONS = 'argocd.argoproj.io/sync-options';
const core = (kind, more = {}) => ({ apiVersion: 'v1', kind, ...more });
const configWith = (objects, main = {}) => configOf({ main, ana: { objects } });

test('without any, there is no project or folder for them', async () => {
  const { texts } = await render(configOf());
  expect(Object.keys(texts).filter((path) => path.includes('objects'))).toEqual([]);
});

test("they land in the caller's namespace, in an Application whose project admits just their kinds", async () => {
  const { find, texts } = await render(configWith({ metrics: MONITOR, notes: core('ConfigMap') }));
  expect(texts[`objects/${ANA}/object-metrics.yaml`]).toContain('sampleLimit: 10\n');
  expect(find('PodMonitor', 'metrics').metadata).toMatchObject({
    namespace: ANA,
    annotations: { 'argocd.argoproj.io/sync-options': 'SkipDryRunOnMissingResource=true' },
  });
  expect(find('AppProject', 'paddock-objects').spec.namespaceResourceWhitelist).toEqual([
    { group: '', kind: 'ConfigMap' },
    { group: 'monitoring.coreos.com', kind: 'PodMonitor' },
  ]);
  expect(JSON.stringify(find('AppProject', 'paddock-callers'))).not.toContain('PodMonitor');
});

test("layers merge them, and the caller's name and namespace are filled into their text", async () => {
  const data = { who: 'team/${{ caller.name }} in ${{caller.namespace}}', other: '${{ github.ref }}', gone: 'x' };
  const notes = core('ConfigMap', { metadata: { name: '${{ caller.name }}-notes' }, data });
  const main = { defaults: { objects: { notes, metrics: MONITOR } } };
  const { find } = await render(configWith({ notes: { data: { gone: null, own: '1' } }, metrics: null }, main));
  expect(find('ConfigMap', 'ana-notes').data).toEqual({
    who: `team/ana in ${ANA}`,
    other: '${{ github.ref }}',
    own: '1',
  });
  expect(find('PodMonitor')).toBeUndefined();
});

test('an empty map in a manifest stays, since it may select everything', async () => {
  const { find } = await render(configWith({ metrics: { ...MONITOR, spec: { selector: {}, ports: [] } } }));
  expect(find('PodMonitor').spec).toEqual({ selector: {}, ports: [] });
});

test('Argo CD never deletes a claim among them', async () => {
  const { find } = await render(configWith({ data: core('PersistentVolumeClaim') }));
  expect(find('PersistentVolumeClaim').metadata.annotations['argocd.argoproj.io/sync-options']).toMatch(
    /^Prune=false,Delete=false,/,
  );
});

test.each([
  { apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster' },
  { apiVersion: 'serving.knative.dev/v1', kind: 'Service' },
  core('Secret'),
  {
    apiVersion: 'external-secrets.io/v1',
    kind: 'ExternalSecret',
    spec: { dataFrom: [{ sourceRef: { generatorRef: {} } }] },
  },
])('nor a $kind of $apiVersion, which may hold data', async (own) => {
  const { find } = await render(configWith({ own }));
  expect(find(own.kind, 'own').metadata.annotations[OPTIONS]).toMatch(/^Prune=false,Delete=false,/);
});

test('nor any other object that asks to stay', async () => {
  const metadata = { annotations: { [OPTIONS]: 'Prune=false,Delete=false' } };
  const { find } = await render(configWith({ notes: core('ConfigMap', { metadata }) }));
  expect(find('ConfigMap', 'notes').metadata.annotations).toEqual({
    [OPTIONS]: 'Prune=false,Delete=false,SkipDryRunOnMissingResource=true',
    'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
  });
});

test('they count against the quota beside a service', () => {
  const data = core('PersistentVolumeClaim', { spec: { resources: { requests: { storage: '10Gi' } } } });
  const ana = {
    quota: { 'requests.storage': '10Gi', services: 1 },
    objects: { data, web: core('Service') },
    services: { db: { image: 'redis:7', ports: [6379], keep: [{ path: '/data' }] } },
  };
  expect(problemsOf(configOf({ ana })).join()).toMatch(/needs 2 of services.*needs 11Gi of requests.storage/);
});

test('a ConfigMap may have a key named containers', () => {
  expect(problemsOf(configWith({ notes: core('ConfigMap', { data: { containers: 'a' } }) }))).toEqual([]);
});

test.each([
  [core('Namespace'), /has no namespace/],
  [{ apiVersion: 'external-secrets.io/v1', kind: 'ClusterSecretStore' }, /has no namespace/],
  [core('ConfigMap', { metadata: { namespace: 'kube-system' } }), /metadata\.namespace: is not the namespace of ana/],
  [core('Secret', { stringData: { token: 'hunter2' } }), /stringData: would put a secret into git/],
  [core('Secret', { data: 'hunter2' }), /data: would put a secret into git/],
  [core('Secret', { type: 'kubernetes.io/service-account-token' }), /an account's token/],
  [core('ConfigMap', { metadata: { name: 'paddock-egress' } }), /is a name that Paddock uses/],
  [core('ConfigMap', { metadata: { name: 'proxy-example-com-0123456789' } }), /is a name that Paddock uses/],
  [core('Service', { metadata: { name: 'service-db' } }), /is a name that Paddock uses/],
  [core('Service', { metadata: { name: 'kubernetes' } }), /is a name that Paddock uses/],
  [core('PersistentVolumeClaim', { metadata: { name: 'keep--db-0123456789' } }), /is a name that Paddock uses/],
  [core('Pod'), /makes pods.*use services, a run or a schedule/],
  [{ apiVersion: 'apps/v1', kind: 'StatefulSet' }, /makes pods/],
  [{ apiVersion: 'batch/v1', kind: 'CronJob' }, /makes pods/],
  [{ apiVersion: 'ray.io/v1', kind: 'RayJob', spec: { groups: [{ template: { containers: [] } }] } }, /makes pods/],
  [{ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' }, /use allowedEgress or allowedIngress/],
  [{ apiVersion: 'cilium.io/v2', kind: 'CiliumNetworkPolicy' }, /use allowedEgress or allowedIngress/],
  [{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'RoleBinding' }, /use access/],
  [{ apiVersion: 'security.istio.io/v1', kind: 'AuthorizationPolicy' }, /verify cannot prove/],
  [core('ResourceQuota'), /use quota/],
  [core('LimitRange'), /use defaultResources/],
  [core('ServiceAccount'), /use accounts/],
  [{ apiVersion: 'kueue.x-k8s.io/v1beta2', kind: 'LocalQueue' }, /use queue/],
  [{ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' }, /can make Argo CD create anything/],
  [core('ConfigMap', { items: [core('ConfigMap')] }), /holds several objects/],
  [{ ...MONITOR, spec: { ports: ['a', null] } }, /ports\[1\]: is an empty item/],
  [core('ConfigMap', { metadata: { annotations: { [OPTIONS]: 'Replace=true' } } }), /can only be Prune=false/],
  [core('List'), /holds several objects/],
  [core('Endpoints'), /another caller's pod/],
  [core('Service', { spec: { externalIPs: ['192.0.2.1'] } }), /externalIPs: would take these addresses over/],
  [core('ConfigMap', { metadata: { labels: { 'paddock.dev/run': 'a' } } }), /this key is reserved/],
  [core('ConfigMap', { metadata: { annotations: { 'argocd.argoproj.io/hook': 'Sync' } } }), /this key is reserved/],
  [core('ConfigMap', { metadata: { finalizers: ['a'] } }), /finalizers: unknown key/],
  [core('ConfigMap', { data: { retries: 3 } }), /data\.retries: must be text; put it in quotes/],
  [core('ConfigMap', { data: { constructor: 'a' } }), /a key that cdk8s cannot write/],
  [core('ConfigMap', { data: { a: '${{ caller.subject }}' } }), /data\.a: .* write caller\.name or caller\.namespace/],
  [{ apiVersion: '*/v1', kind: 'Thing' }, /apiVersion: .* is not valid here/],
  [{ apiVersion: 'v1' }, /kind: is missing/],
])('refuses %j', (manifest, message) => {
  const problems = problemsOf(configWith({ own: manifest }));
  expect(problems).toEqual([expect.stringMatching(new RegExp(`^config/callers/ana.yaml:.*${message.source}`))]);
  expect(problems[0]).not.toContain('hunter2');
});

test('refuses two entries for one object', () => {
  const objects = { a: core('ConfigMap'), b: core('ConfigMap', { metadata: { name: 'a' } }) };
  expect(problemsOf(configWith(objects))).toEqual([
    expect.stringContaining('declares the ConfigMap a, and so does a; keep one'),
  ]);
});
