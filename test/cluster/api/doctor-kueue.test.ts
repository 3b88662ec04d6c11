// Each test plants one fault beside a Kueue that is otherwise sound. No manager runs; test/cluster/kueue has one.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { connect } from '../../../src/kube/kubeconfig.js';
import { Facts } from '../../../src/operations/doctor/check.js';
import { checkClusterQueues, checkKueueSettings } from '../../../src/operations/doctor/kueue.js';
import { ANA, configOf, load, runOf } from '../../support/config.js';
import { apply, kubectl } from '../support/kubectl.js';
import { setStatus } from '../support/pruner-stage.js';

const NAME = 'doctor-kueue';
const apiVersion = 'kueue.x-k8s.io/v1beta2';
const GPU = { resources: { limits: { 'example.com/gpu': 1 } } };

function clusterQueue({ covered = ['cpu', 'memory'], ...spec }) {
  const flavors = [{ name: 'any', resources: covered.map((name) => ({ name, nominalQuota: 1 })) }];
  const sound = { namespaceSelector: {}, resourceGroups: [{ coveredResources: covered, flavors }] };
  return { apiVersion, kind: 'ClusterQueue', metadata: { name: NAME }, spec: { ...sound, ...spec } };
}

function manager({ version = 'v0.19.2', args = [] }, settings) {
  const labels = { 'app.kubernetes.io/name': 'kueue', 'control-plane': 'controller-manager' };
  const metadata = { name: NAME, namespace: NAME, labels };
  const spec = {
    containers: [{ name: 'manager', image: `lab.test:5000/kueue:${version}`, args }],
    volumes: [{ name: 'manager-config', configMap: { name: NAME } }],
  };
  const sound = { integrations: { frameworks: ['pod'] }, waitForPodsReady: { timeout: '3h0m0s' } };
  const data = { 'controller_manager_config.yaml': JSON.stringify({ ...sound, ...settings }) };
  const template = { metadata: { labels }, spec };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas: 0, selector: { matchLabels: labels }, template },
    },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data },
  ];
}

async function complaints({ queue = {}, deployment = {}, settings = {}, ana = {}, task = {} }) {
  apply(clusterQueue(queue), ...manager(deployment, settings));
  const own = { queue: { clusterQueue: NAME }, maxPending: '2h', maxTaskDuration: '1h', ...ana };
  const facts = new Facts(load(configOf({ ana: own, runs: { job: runOf(task) } })), await connect({}));
  const observations = await Promise.all([checkClusterQueues(facts), checkKueueSettings(facts)]);
  return observations.flatMap(({ findings }) => findings.map(({ problem, mend }) => `${problem}; ${mend}`));
}

describe.skipIf(!process.env.KUEUE_CRDS)('with the definitions in KUEUE_CRDS, doctor', () => {
  beforeAll(() => {
    kubectl(['apply', '--server-side', '--force-conflicts', '-f', process.env.KUEUE_CRDS]);
    kubectl(['wait', '--for=condition=Established', '--timeout=120s', '-f', process.env.KUEUE_CRDS]);
    kubectl(['create', 'namespace', NAME]);
  });
  afterAll(() => void kubectl(['delete', 'namespace,clusterqueue', NAME, '--wait=false']));

  const noTimeout = { waitForPodsReady: undefined };
  test.each([
    ['a sound Kueue', {}],
    ['a selector of its label', { queue: { namespaceSelector: { matchLabels: { 'paddock.dev/managed': 'true' } } } }],
    ['a device that Kueue excludes', { task: GPU, settings: { resources: { excludeResourcePrefixes: ['example.'] } } }],
    ['no timeout before 0.19', { settings: noTimeout, deployment: { version: 'v0.18.1' } }],
    [
      'the gate',
      { settings: noTimeout, deployment: { args: ['--feature-gates=A=false,DisableWaitForPodsReady=true'] } },
    ],
  ])('takes %s', async (_name, setup) => {
    expect(await complaints(setup)).toEqual([]);
  });

  test.each([
    [/no ClusterQueue other, so no task of ana/, { ana: { queue: { clusterQueue: 'other' } } }],
    [/asks for cpu, memory;/, { queue: { covered: ['pods'] } }],
    [/asks for example.com\/gpu;/, { task: GPU }],
    [/admits nothing from the namespace of ana/, { queue: { namespaceSelector: undefined } }],
    [/not ended 30m after .* set it to 3h or more/, { settings: noTimeout }],
    [/admits nothing else while/, { settings: { waitForPodsReady: { timeout: '9h', blockAdmission: true } } }],
    [/run twice; set it to false/, { settings: { manageJobsWithoutQueueName: true } }],
    [/ignores pods/, { settings: { integrations: { frameworks: ['batch/job'] } } }],
    [/ignores the namespace of ana/, { settings: { managedJobsNamespaceSelector: { matchLabels: { a: 'b' } } } }],
  ])('says %s, and nothing else', async (says, setup) => {
    expect(await complaints(setup)).toEqual([expect.stringMatching(says)]);
  });

  test('names a LocalQueue called default, and a ClusterQueue that is not active', async () => {
    const namespace = ANA.replace(/.{4}$/, 'd0c7');
    kubectl(['create', 'namespace', namespace]);
    onTestFinished(() => void kubectl(['delete', 'namespace', namespace, '--wait=false']));
    apply(clusterQueue({}), { apiVersion, kind: 'LocalQueue', metadata: { name: 'default', namespace }, spec: {} });
    const inactive = { type: 'Active', status: 'False', reason: 'FlavorNotFound', message: 'no flavor any' };
    const conditions = [{ ...inactive, lastTransitionTime: '2020-01-01T00:00:00Z' }];
    setStatus({ kind: 'ClusterQueue', metadata: { name: NAME, namespace } }, { conditions });

    expect(await complaints({ ana: { namespace } })).toEqual([
      expect.stringContaining('is not active: no flavor any'),
      expect.stringContaining(`run twice; delete the LocalQueue default in ${namespace}`),
    ]);
  });
});
