// What `caller adopt` reports of a namespace, and that the settings which it gives make the API server admit the pods.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { paddock } from '../../support/command.js';
import { ADMITTED, container, install, podsOf, requestsOf, serviceIn, verdict } from '../support/admission.js';
import { Installation } from '../support/installation.js';
import { apply, eventually, kubectl, list } from '../support/kubectl.js';

const lab = new Installation('adopt');
const [SHOP, EDGE] = ['adopt-shop', 'adopt-edge'];
const GPU = { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'gpu', operator: 'Exists' }] };
const SETTINGS = {
  namespace: SHOP,
  podSecurity: 'restricted',
  allowedImages: ['ghcr.io/acme/*'],
  quota: { 'requests.memory': '1Gi', 'count/configmaps': 1, 'services.nodeports': 5 },
};
const inShop = (apiVersion, kind, name, body) => ({ apiVersion, kind, metadata: { name, namespace: SHOP }, ...body });
const workload = (name, spec, replicas = 1) =>
  inShop('apps/v1', 'Deployment', name, {
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec },
    },
  });
const env = [
  { name: 'DB', value: 'postgres://shop:hunter2@10.20.0.7:5432/shop' },
  { name: 'AUTH', value: `https://gate.${EDGE}.svc.cluster.local` },
];
const WORKLOADS = [
  workload(
    'web',
    {
      containers: [
        {
          name: 'a',
          image: 'nginx:1',
          env,
          ports: [{ name: 'http', containerPort: 8080 }],
          resources: { requests: { memory: '1Gi' } },
        },
      ],
    },
    2,
  ),
  workload('idle', { ...GPU, containers: [container('ghcr.io/acme/model:1')] }, 0),
];

const configure = (shop) => lab.configure({ pools: { gpu: GPU } }).write({ 'config/callers/shop.yaml': shop });

async function report() {
  const { stdout, stderr } = await paddock(lab, ['caller', 'adopt', 'shop', '--dry-run']);
  expect([stderr, stdout.includes('hunter2')]).toEqual(['', false]);
  return stdout
    .split(/^- /m)
    .slice(1)
    .map((text) => ({
      problem: text.split('\n')[0],
      settings: parse(text.match(/^ {4}.*/gm)?.join('\n') ?? ''),
    }));
}

beforeAll(async () => {
  apply(...[SHOP, EDGE].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })));
  const backend = { service: { name: 'web', port: { number: 80 } } };
  apply(
    ...WORKLOADS,
    serviceIn(SHOP, { selector: { app: 'web' }, ports: [{ port: 80, targetPort: 'http' }] }),
    serviceIn(SHOP, { selector: { app: 'idle' }, ports: [{ port: 9000 }] }, 'quiet'),
    serviceIn(SHOP, { selector: { app: 'web' }, type: 'NodePort' }, 'direct'),
    serviceIn(
      EDGE,
      { selector: { app: 'gate' }, type: 'LoadBalancer', ports: [{ port: 443, targetPort: 8443 }] },
      'gate',
    ),
    inShop('networking.k8s.io/v1', 'Ingress', 'shop', { spec: { defaultBackend: backend } }),
    inShop('v1', 'ConfigMap', 'flags', {}),
    inShop('networking.k8s.io/v1', 'NetworkPolicy', 'anyone', { spec: { podSelector: {}, ingress: [{}] } }),
    inShop('networking.k8s.io/v1', 'NetworkPolicy', 'nobody', { spec: { podSelector: {} } }),
  );
  kubectl(['create', 'rolebinding', 'owners', '-n', SHOP, '--clusterrole=admin', '--group=shoppers']);
  const address = [
    '--subresource=status',
    '--type=merge',
    '-p',
    '{"status":{"loadBalancer":{"ingress":[{"ip":"203.0.113.77"}]}}}',
  ];
  kubectl(['patch', 'service', 'gate', '-n', EDGE, ...address]);
  kubectl(['patch', 'ingress', 'shop', '-n', SHOP, ...address]);
  await eventually(() => expect(list(SHOP, 'pods')).toHaveLength(2), 60);
  configure(SETTINGS);
});

afterAll(() => {
  kubectl(['delete', 'namespace', SHOP, EDGE, '--wait=false']);
  lab.remove();
});

const merged = (a, b) =>
  Object.entries(b ?? {}).reduce(
    (all, [key, value]) => ({ ...all, [key]: value?.constructor === Object ? merged(all[key] ?? {}, value) : value }),
    a,
  );

test('the report names each thing that the fence would break, with the settings that mend it', async () => {
  expect((await report()).map(({ problem, settings }) => [problem, settings])).toEqual([
    [
      expect.stringMatching(/^Pod Security restricted would refuse the pod web-.*runAsNonRoot/),
      { podSecurity: 'baseline' },
    ],
    [
      expect.stringMatching(/^the next pods of Deployment web would be refused: .*allowPrivilegeEscalation/),
      { allowPrivilegeEscalation: true },
    ],
    [
      expect.stringMatching(/Deployment web .*allowedImages/),
      { allowedImages: ['ghcr.io/acme/*', 'docker.io/library/nginx'] },
    ],
    [expect.stringMatching(/Deployment idle .*allowedPools/), { allowedPools: ['default', 'gpu'] }],
    [
      expect.stringContaining('uses 2Gi of requests.memory, and the quota is 1Gi'),
      { quota: { 'requests.memory': '2Gi' } },
    ],
    [
      expect.stringMatching(/Deployment idle .*the quota counts requests.memory/),
      { defaultResources: { requests: { memory: '256Mi' } } },
    ],
    [expect.stringContaining('uses 2 of count/configmaps'), { quota: { 'count/configmaps': '2' } }],
    ['the use of services.nodeports was not counted', null],
    [
      expect.stringContaining('the controller of the Ingress shop'),
      { allowedIngress: { [EDGE]: { namespace: EDGE, ports: [8080] } } },
    ],
    ['the clients of the Service direct outside the cluster would be cut off', { allowedServiceTypes: ['NodePort'] }],
    [
      expect.stringContaining('names the Service quiet'),
      { allowedIngress: { NAMESPACE: { namespace: 'NAMESPACE', ports: [9000] } } },
    ],
    [
      'Deployment web names 10.20.0.7, which is a denied address',
      { allowedEgress: { 'host-10.20.0.7': { cidr: '10.20.0.7/32', ports: [5432] } } },
    ],
    [
      expect.stringContaining(`Deployment web calls the Service gate in ${EDGE}`),
      { allowedEgress: { [EDGE]: { namespace: EDGE, ports: [8443] } } },
    ],
    ['the NetworkPolicy anyone would add to what the fence allows', null],
    [expect.stringContaining('the RoleBinding owners'), { access: { owners: { group: 'shoppers', role: 'admin' } } }],
  ]);
});

test('with those settings only what needs a person is left, and the fenced namespace admits the pods', async () => {
  const mends = (await report()).map(({ settings }) => settings).filter((each) => !each?.allowedIngress?.NAMESPACE);
  configure(merged(mends.reduce(merged, SETTINGS), { quota: { 'requests.memory': '4Gi' } })).synth();
  expect(
    (await report()).map(
      ({ problem }) => /nodeports|Service \w+|NetworkPolicy|RoleBinding/.exec(problem)?.[0] ?? problem,
    ),
  ).toEqual(['nodeports', 'Service direct', 'Service quiet', 'NetworkPolicy', 'RoleBinding']);
  expect(await paddock(lab, ['caller', 'adopt', 'shop', '--yes'])).toMatchObject({ status: 0 });
  await install(lab);
  for (const pod of podsOf(WORKLOADS))
    await eventually(async () => expect(await requestsOf().create(pod)).toBe(ADMITTED), 30);
  expect((await paddock(lab, ['caller', 'adopt', 'shop'])).stdout).toBe(`${SHOP} is the namespace of shop already\n`);
});

test('the mark by which purge spares the namespace cannot be taken off', async () => {
  const edit = (annotations) => verdict('PATCH', `api/v1/namespaces/${SHOP}`, { metadata: { annotations } });
  const tracked = { 'argocd.argoproj.io/tracking-id': 'adopt-caller-adopt-shop-0123456789:/Namespace:/a' };
  expect(await edit({ ...tracked, 'adopt.dev/handed-over': null })).toContain('purge would delete this namespace');
  expect(await edit(tracked)).toBe(ADMITTED);
});

test("a namespace that is missing, or another installation's, is not handed over", async () => {
  const other = new Installation('adopt-two');
  other.configure({ callers: { a: { namespace: SHOP }, b: { namespace: 'adopt-none' } } });
  for (const [caller, said] of [
    ['a', 'belongs to another installation'],
    ['b', 'has no namespace adopt-none'],
  ]) {
    expect(await paddock(other, ['caller', 'adopt', caller, '--yes'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(said),
    });
  }
  other.remove();
});
