// Each test plants one fault in a cluster that is otherwise sound. Other files share the API server, and read no node
// and no DaemonSet. A default StorageClass would change their claims, so there is none.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { connect } from '../../../src/kube/kubeconfig.js';
import { examine } from '../../../src/operations/doctor/examine.js';
import { paddock } from '../../support/command.js';
import { ARGOCD, configOf, load } from '../../support/config.js';
import { workspace } from '../../support/workspace.js';
import { apply, eventually, get, kubectl } from '../support/kubectl.js';
import { asAccount, PROMETHEUS_RULES } from '../support/operate.js';

const namespace = 'doctor';
const object = (apiVersion, kind, metadata, fields = {}) => ({ apiVersion, kind, metadata, ...fields });

/** kubectl wants these of every node. */
const UNKNOWN_NODE = Object.fromEntries(
  'machineID systemUUID bootID kernelVersion osImage containerRuntimeVersion kubeProxyVersion operatingSystem architecture'
    .split(' ')
    .map((field) => [field, '']),
);

function node(name, { labels = {}, annotations = {}, address = '10.0.0.5', kubeletVersion = 'v1.34.3', ...spec } = {}) {
  const status = { addresses: [{ type: 'InternalIP', address }], nodeInfo: { ...UNKNOWN_NODE, kubeletVersion } };
  return object(
    'v1',
    'Node',
    { name, annotations, labels: { 'kubernetes.io/os': 'linux', ...labels } },
    { spec, status },
  );
}

function workload(kind, name, container = {}, pod = {}) {
  const labels = { app: name };
  const containers = [{ name: 'main', image: 'lab.test/none:1', ...container }];
  const template = { metadata: { labels }, spec: { containers, tolerations: [{ operator: 'Exists' }], ...pod } };
  const spec = { selector: { matchLabels: labels }, template, ...(kind !== 'DaemonSet' && { replicas: 0 }) };
  return object('apps/v1', kind, { name, namespace }, { spec });
}

const daemonSet = (...args) => workload('DaemonSet', ...args);
const controller = (container = {}) =>
  workload('StatefulSet', 'argocd-application-controller', { image: 'quay.io/argoproj/argocd:v3.10.1', ...container });
const configMap = (name, data) => object('v1', 'ConfigMap', { name, namespace }, { data });
const storageClass = (name, volumeBindingMode) =>
  object('storage.k8s.io/v1', 'StorageClass', { name }, { provisioner: 'example.com/none', volumeBindingMode });
const dnsPod = (name, labels, containerPort, home = namespace) => {
  const containers = [{ name: 'dns', image: 'lab.test/none:1', ports: [{ containerPort, protocol: 'UDP' }] }];
  return object('v1', 'Pod', { name, namespace: home, labels }, { spec: { containers } });
};

const CALICO = daemonSet('calico-node');
const FLANNEL_WITH_POLICIES = ['kube-flannel', 'kube-network-policies'].map((name) => ({
  name,
  image: 'lab.test/none:1',
}));
const SOUND = [
  node('doctor-1', { podCIDRs: ['10.244.0.0/24'] }),
  CALICO,
  dnsPod('dns', { 'k8s-app': 'kube-dns' }, 53),
  storageClass('doctor-late', 'WaitForFirstConsumer'),
  storageClass('doctor-early', 'Immediate'),
  object('node.k8s.io/v1', 'RuntimeClass', { name: 'doctor-sandbox' }, { handler: 'sandbox' }),
  controller(),
  workload('Deployment', 'argocd-applicationset-controller'),
  configMap('argocd-cm', { 'resource.exclusions': '- {apiGroups: ["", discovery.k8s.io], kinds: [Endpoints]}' }),
];
const SETTINGS = {
  argocd: { ...ARGOCD, namespace },
  clusterDns: { namespace },
  defaults: { storageClass: 'doctor-late' },
};

const asList = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
const remove = (...items) => kubectl(['delete', '--ignore-not-found', '--wait=false', '-f', '-'], asList(items));
const idOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

async function put(items) {
  apply(...items);
  for (const { metadata } of items.filter(({ kind }) => kind === 'DaemonSet')) {
    await eventually(() => expect(get(namespace, 'daemonset', metadata.name).status.observedGeneration).toBeDefined());
  }
}

/** For the current test, puts objects in the cluster and takes those of `without` out. */
async function plant(items, without = []) {
  const changed = [...items, ...without];
  if (changed.length === 0) return;
  onTestFinished(async () => {
    remove(...changed);
    const displaced = SOUND.filter((sound) => changed.some((each) => idOf(each) === idOf(sound)));
    if (displaced.length > 0) await put(displaced);
  });
  if (without.length > 0) remove(...without);
  if (items.length > 0) await put(items);
}

const filesOf = (main = {}, ana = {}) => configOf({ main: { ...SETTINGS, ...main }, ana });

/** Each finding as `check: setting: problem; mend`, and each check that was not made. */
async function complaints(main = {}, ana = {}) {
  const results = await examine(load(filesOf(main, ana)), await connect({}));
  return results.flatMap(({ check, state, summary, findings }) =>
    state === 'unchecked'
      ? `${check} is unchecked: ${summary}`
      : findings.map(({ setting, problem, mend }) => `${check}: ${setting}: ${problem}; ${mend}`),
  );
}

beforeAll(async () => {
  apply(object('v1', 'Namespace', { name: namespace }));
  await eventually(() => expect(get(namespace, 'serviceaccount', 'default')).toBeDefined());
  await put(SOUND);
});

afterAll(() => remove(...SOUND, object('v1', 'Namespace', { name: namespace })));

const GKE = { kubeletVersion: 'v1.33.5-gke.1080000', labels: { 'topology.kubernetes.io/region': 'eu' } };
const K3S_OFF = { 'k3s.io/node-args': '["server","--disable-network-policy"]' };
const CACHE = { args: ['-localip', '169.254.20.10,10.96.0.10'] };
const TAINT = { key: 'gpu', value: 'yes', effect: 'NoSchedule' };
const GPU = { nodeSelector: { pool: 'gpu' } };

// `mended` are settings under which the same cluster is sound.
const FAULTS = {
  'EKS without its platform': {
    objects: [node('doctor-2', { kubeletVersion: 'v1.33.5-eks-113cf36' })],
    says: /^platform: platform: .*; set platform: eks$/,
    mended: { platform: 'eks' },
  },
  GKE: { objects: [node('doctor-2', GKE)], says: /set platform: gke$/ },
  AKS: { objects: [node('doctor-2', { labels: { 'kubernetes.azure.com/cluster': 'a' } })], says: /set platform: aks$/ },
  k3s: { objects: [node('doctor-2', { kubeletVersion: 'v1.33.5+k3s1' })], says: /set platform: k3s$/ },
  OpenShift: {
    objects: [node('doctor-2', { labels: { 'node.openshift.io/os_id': 'rhcos' } })],
    says: /set platform: openshift$/,
  },
  'a platform that it is not': { main: { platform: 'k3s' }, says: /^platform: .* is not k3s.*; remove platform/ },
  'an enforcing plugin under unenforced': {
    main: { networkPolicy: 'unenforced' },
    says: /^network-plugin: networkPolicy: Calico .*; remove networkPolicy: unenforced$/,
  },
  'the VPC CNI with policies off, beside a Calico on no node': {
    objects: [
      daemonSet('aws-node', { args: ['--enable-network-policy=false'] }),
      daemonSet('canal', {}, { nodeSelector: { on: 'none' } }),
    ],
    without: [CALICO],
    says: /^network-plugin: networkPolicy: the VPC CNI enforces no .* enableNetworkPolicy/,
  },
  'k3s with policies off': {
    objects: [node('doctor-2', { annotations: K3S_OFF })],
    without: [CALICO],
    says: /^network-plugin: .* without --disable-network-policy/,
  },
  'an unknown plugin': { without: [CALICO], says: /^network-plugin is unchecked: .* --self-test$/ },
  "Azure NPM with a hammerkit server's form": {
    objects: [daemonSet('azure-npm')],
    main: { policyForm: 'hammerkit' },
    says: /^network-plugin: policyForm: .* leaves egress open; remove policyForm: hammerkit$/,
    mended: { policyForm: 'paddock' },
  },
  'Flannel alone': {
    objects: [daemonSet('kube-flannel-ds')],
    without: [CALICO],
    says: /^network-plugin: networkPolicy: Flannel enforces no .* netpol.enabled .* networkPolicy: unenforced$/,
  },
  'Flannel with kube-network-policies, under unenforced': {
    objects: [daemonSet('kube-flannel-ds', {}, { containers: FLANNEL_WITH_POLICIES })],
    without: [CALICO],
    main: { networkPolicy: 'unenforced' },
    says: /^network-plugin: networkPolicy: Flannel with kube-network-policies enforces NetworkPolicies/,
    mended: { networkPolicy: 'enforced' },
  },
  'a small range of pods that is open on all ports': {
    objects: [node('doctor-2', { podCIDRs: ['10.7.1.0/24'] })],
    ana: { allowedEgress: { near: { cidr: '10.7.1.0/25' }, far: { cidr: '10.7.2.0/24' } } },
    says: /^pod-ranges: allowedEgress: pods can reach the canary through near, .* without 61837$/,
  },
  "a pod's range as an exception under Cilium": {
    objects: [daemonSet('cilium')],
    without: [CALICO],
    ana: {
      allowedEgress: { db: { cidr: '10.244.0.16/28', ports: [5432] }, office: { cidr: '10.128.0.0/9', ports: [443] } },
    },
    says: /^network-plugin: allowedEgress: Cilium .* entries open nothing: db;/,
  },
  'tasks that Autopilot would refuse': {
    objects: [node('gk3-doctor')],
    says: /^autopilot: podAnnotations: .* the tasks of ana /,
    mended: { pools: { default: { podAnnotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' } } } },
  },
  'a second family': {
    objects: [node('doctor-2', { podCIDRs: ['10.244.1.0/24', 'fd00:10::/64'] })],
    says: /^ip-families: .*; set ipFamilies: \[IPv4, IPv6\]$/,
    mended: { ipFamilies: ['IPv4', 'IPv6'] },
  },
  'pods in a range that is only half denied': {
    objects: [node('doctor-2', { podCIDRs: ['198.20.0.0/23'] })],
    main: { clusterRanges: ['198.20.0.0/24'] },
    says: /^pod-ranges: clusterRanges: pods have 198.20.0.0\/23, .* ana .* beside 198.20.0.0\/24$/,
    mended: { clusterRanges: ['198.20.0.0/24', '198.20.1.0/24'] },
  },
  'Services outside the denied ranges': {
    ana: { deniedEgress: ['169.254.0.0/16', '10.0.0.0/16', '10.244.0.0/16', '::/0'] },
    says: /^service-ranges: clusterRanges: Services have 10.96.0.0\/16/,
    mended: { clusterRanges: ['10.96.0.0/16'] },
  },
  'a node outside them': {
    objects: [node('doctor-2', { address: '198.51.100.7' })],
    says: /^node-ranges: clusterRanges: nodes have 198.51.100.7\/32/,
  },
  'DNS in another namespace': {
    objects: [dnsPod('doctor-dns', { 'k8s-app': 'kube-dns' }, 53, 'kube-system')],
    main: { clusterDns: { namespace: 'elsewhere' } },
    says: /^dns: clusterDns: .*; set clusterDns: {"namespace":"kube-system"/,
  },
  'no DNS pods': {
    main: { clusterDns: { namespace, podLabels: [{ app: 'other' }] } },
    says: /^dns: clusterDns: no pod of doctor .* nodeCaches/,
  },
  'DNS on another port': { main: { clusterDns: { namespace, port: 5353 } }, says: /set clusterDns.port: 53$/ },
  'a DNS cache on the node': {
    objects: [daemonSet('node-local-dns', CACHE, { hostNetwork: true })],
    says: /^dns-caches: clusterDns.nodeCaches: .*; list 169.254.20.10\/32, 10.96.0.10\/32 in/,
    mended: { clusterDns: { namespace, nodeCaches: ['169.254.20.10/32', '10.96.0.10/32'] } },
  },
  'a DNS cache in pods': {
    objects: [daemonSet('redirected', CACHE)],
    says: /^dns-caches: clusterDns.podLabels: .* {"app":"redirected"}/,
    mended: { clusterDns: { namespace, podLabels: [{ 'k8s-app': 'kube-dns' }, { app: 'redirected' }] } },
  },
  "AKS's LocalDNS": {
    objects: [node('doctor-2', { labels: { 'kubernetes.azure.com/localdns-state': 'enabled' } })],
    says: /^dns-caches: .*; list 169.254.10.10\/31 in/,
  },
  'EKS Auto Mode': {
    objects: [node('doctor-2', { labels: { 'eks.amazonaws.com/compute-type': 'auto' } })],
    says: /^dns-caches: clusterDns.nodeCaches: EKS Auto Mode/,
  },
  'a GKE node without Workload Identity': {
    objects: [node('doctor-2', { ...GKE, labels: { 'iam.gke.io/gke-metadata-server-enabled': 'true' } })],
    main: { platform: 'gke', lockTopologyKey: 'kubernetes.io/os' },
    ana: { accounts: { deploy: {} } },
    says: /^workload-identity: pools: a task of ana .* credentials on doctor-1;/,
    mended: { pools: { default: { nodeSelector: { 'iam.gke.io/gke-metadata-server-enabled': 'true' } } } },
  },
  'a pool with only a Windows node': {
    objects: [node('doctor-2', { labels: { pool: 'gpu', 'kubernetes.io/os': 'windows' } })],
    main: { pools: { gpu: GPU } },
    says: /^pools: pools.gpu.nodeSelector: the pool gpu matches no node/,
  },
  'a taint that a pool does not tolerate': {
    objects: [node('doctor-2', { labels: { pool: 'gpu' }, taints: [TAINT] })],
    main: { pools: { gpu: { ...GPU, tolerations: [{ ...TAINT, value: 'no' }] } } },
    says: /^pools: pools.gpu.tolerations: .* the taints gpu;/,
    mended: { pools: { gpu: { ...GPU, tolerations: [TAINT] } } },
  },
  'a missing runtime class': {
    main: { pools: { safe: { runtimeClass: 'gvisor' } } },
    says: /^runtime-classes: pools.safe.runtimeClass: there is no RuntimeClass gvisor/,
    mended: { pools: { safe: { runtimeClass: 'doctor-sandbox' } } },
  },
  'a node without the key of the lock': {
    objects: [node('doctor-2', { labels: { site: 'a' } })],
    main: { lockTopologyKey: 'site' },
    says: /^lock-topology: lockTopologyKey: site is missing on doctor-1,/,
  },
  'two values of that key': {
    objects: [
      node('doctor-1', { podCIDRs: ['10.244.0.0/24'], labels: { site: 'b' } }),
      node('doctor-2', { labels: { site: 'a' } }),
    ],
    main: { lockTopologyKey: 'site' },
    says: /^lock-topology: lockTopologyKey: site has 2 values/,
  },
  'no default storage class': { main: { defaults: {} }, says: /^storage-classes: .* no default .* ana .*doctor-late/ },
  'a missing storage class': { ana: { storageClass: 'gone' }, says: /^storage-classes: .* no StorageClass gone/ },
  'a class that binds at once': { ana: { storageClass: 'doctor-early' }, says: /doctor-early binds .* zones/ },
  'an old Argo CD': {
    objects: [controller({ image: 'quay.io/argoproj/argocd:v3.2.9' })],
    says: /^argocd-version: .* needs Argo CD 3.3/,
  },
  'an Argo CD of no known version': {
    objects: [controller({ image: `registry.example.com:5000/argocd@sha256:${'0'.repeat(64)}` })],
    says: /^argocd-version is unchecked/,
  },
  'no ApplicationSet controller': { without: [SOUND[7]], says: /^argocd-version: .* no ApplicationSet controller/ },
  'a sync timeout': {
    objects: [configMap('argocd-cmd-params-cm', { 'controller.sync.timeout.seconds': '600' })],
    says: /^argocd-sync-timeout: .* after 10m; set controller.sync.timeout.seconds in argocd-cmd-params-cm to 0$/,
  },
  'a sync timeout in a flag': {
    objects: [controller({ args: ['--sync-timeout', '90'] })],
    says: /after 1m30s; set the controller's --sync-timeout to 0$/,
  },
  'polling that is off': {
    objects: [controller({ env: [{ name: 'ARGOCD_RECONCILIATION_TIMEOUT', value: '0s' }] })],
    says: /^argocd-polling: .* the controller's ARGOCD_RECONCILIATION_TIMEOUT/,
  },
  'polling that its jitter makes too rare': {
    objects: [configMap('argocd-cm', { 'timeout.reconciliation': '10m', 'timeout.reconciliation.jitter': '5m' })],
    says: /^argocd-polling: timeout.reconciliation: /,
  },
  'excluded kinds': {
    objects: [
      configMap('argocd-cm', {
        'resource.exclusions': '[{apiGroups: [networking.*]}, {kinds: [Job], clusters: ["https://other"]}]',
      }),
    ],
    says: /^argocd-exclusions: resource.exclusions: .* any NetworkPolicy;/,
  },
  'inclusions that leave kinds out': {
    objects: [configMap('argocd-cm', { 'resource.inclusions': '[{apiGroups: ["", apps, "*.io"], kinds: ["*"]}]' })],
    says: /^argocd-exclusions: resource.inclusions: .* any CronJob, Job;/,
  },
};

test.each(Object.entries(FAULTS))('doctor names %s, and nothing else', async (_name, fault) => {
  const { objects = [], without, main, ana, says, mended } = fault;
  await plant(objects, without);

  expect(await complaints(main, ana)).toEqual([expect.stringMatching(says)]);
  if (mended) expect(await complaints({ ...main, ...mended }, ana)).toEqual([]);
});

test('alerts need the kind PrometheusRule, and an Argo CD that does not ignore it', async () => {
  const missing = /^alerts: alerts: the cluster lacks the kind PrometheusRule .*; install the Prometheus Operator/;
  expect(await complaints({ alerts: {} })).toEqual([expect.stringMatching(missing)]);

  await plant([PROMETHEUS_RULES, configMap('argocd-cm', { 'resource.exclusions': '- { kinds: [PrometheusRule] }' })]);
  const ignored = /^argocd-exclusions: .* would not apply any PrometheusRule;/;
  await eventually(async () => expect(await complaints({ alerts: {} })).toEqual([expect.stringMatching(ignored)]), 30);
  expect(await complaints()).toEqual([]);
});

test('where Argo CD is not found, its defaults do not pass for its settings', async () => {
  expect(await complaints({ argocd: { ...ARGOCD, namespace: 'elsewhere' } })).toEqual([
    expect.stringMatching(/^argocd-version: argocd.namespace: /),
    ...['sync-timeout', 'polling', 'exclusions'].map((name) => expect.stringContaining(`argocd-${name} is unchecked`)),
  ]);
});

describe('the command', () => {
  test('exits with 0 on a sound cluster', async () => {
    const { status, stdout } = await paddock(workspace(filesOf()), ['doctor']);
    expect([status, stdout.match(/^(?!ok ).+/gm)]).toEqual([0, ['0 findings']]);
  });

  test('exits with 1 and prints the mend, by the defaults before there is a caller', async () => {
    const space = workspace(filesOf({ defaults: { storageClass: 'gone' } })).write({ 'config/callers': null });
    const { status, stdout } = await paddock(space, ['doctor']);
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /^finding +storage-classes: none\n +there is no StorageClass gone.*\n +mend: set storageClass/m,
    );
  });

  test('says which checks its rights forbid, and makes the others', async () => {
    const space = workspace(filesOf());
    const { status, stdout } = await paddock(space, ['doctor', '--format', 'json'], asAccount(space, 'doctor-guest'));
    const checks = Object.fromEntries(JSON.parse(stdout).checks.map((each) => [each.check, each]));

    expect([status, checks['kubernetes-version'].state]).toEqual([0, 'ok']);
    expect(checks.pools).toEqual({
      check: 'pools',
      state: 'unchecked',
      summary: 'system:serviceaccount:default:doctor-guest lacks the right to list nodes',
      findings: [],
    });
  });
});
