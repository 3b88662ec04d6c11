// Each refusal of the admission policies, as a server and as an administrator, beside the nearest request that passes.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { paddock as run } from '../../support/command.js';
import { ADMITTED, container, install, podsOf, requestsOf, serviceIn } from '../support/admission.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list, tryKubectl } from '../support/kubectl.js';
import { statusOf, task } from '../support/operate.js';

const paddock = new Installation('adm');
const [open, tight, ci, leaving] = ['open', 'tight', 'ci', 'leaving'].map((name) => paddock.namespaceOf(name));
const SERVER = 'system:serviceaccount:tools:driver';
const PRUNER = 'system:serviceaccount:adm-system:adm-pruner';
const [asServer, asAdmin, asEditor] = [requestsOf(SERVER), requestsOf(), requestsOf('editor')];
const BOTH = [
  ['a server', asServer],
  ['an administrator', asAdmin],
];
const PINNED = `ghcr.io/acme/app@sha256:${'a'.repeat(64)}`;
const LIMITED = { 'adm.dev/network': 'limited' };
const GPU = { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'gpu', operator: 'Exists' }] };

const inGit = (namespace, kind, name = /./) =>
  paddock
    .objects()
    .find((each) => each.kind === kind && each.metadata.namespace === namespace && name.test(each.metadata.name));
const pod = (namespace, spec = {}, labels = namespace === tight ? LIMITED : {}, name = 'probe') => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, namespace, labels },
  spec: { serviceAccountName: 'adm-task', containers: [container(PINNED)], ...spec },
});
const claim = (namespace, storage, name = 'probe') => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name, namespace },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
});
const policy = (namespace, spec) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name: 'mine', namespace },
  spec: { podSelector: { matchLabels: { 'adm.dev/id': 'build' } }, ...spec },
});
const labelled = (labels) => ({ metadata: { labels } });
const MEANT = { metadata: { annotations: { 'adm.dev/allow-deletion': 'true' } } };

beforeAll(async () => {
  const server = { kind: 'ServiceAccount', name: 'driver', namespace: 'tools' };
  const db = { image: PINNED, ports: [5432], network: { allow: ['example.com'] }, keep: [{ path: '/data' }] };
  const keep = [{ path: '/cache' }];
  const chain = { tasks: { one: task('true', { keep }), two: task('true', { needs: ['one'] }) } };
  paddock
    .configure({
      pools: { gpu: GPU },
      workloadIdentity: {
        endpoints: { sts: { cidr: '169.254.170.23/32', ports: [80] } },
        podLabels: { 'cloud.test/use': 'true' },
      },
      callers: {
        open: {
          subject: 'open',
          server,
          allowedPools: ['default', 'gpu'],
          allowPrivilegeEscalation: true,
          allowedServiceTypes: ['LoadBalancer'],
          accounts: { deploy: {} },
        },
        tight: {
          subject: 'tight',
          server,
          allowedImages: ['ghcr.io/acme/*'],
          requireDigests: true,
          maxNetwork: { allow: ['example.com'] },
          defaultNetwork: 'none',
          maxVolumeSize: '2Gi',
          services: { db },
        },
        ci: {
          subject: 'ci',
          quota: { pods: 20 },
          maxRunningTasks: 9,
          access: { editor: { user: 'editor', role: 'adm-everything' } },
        },
        leaving: { subject: 'leaving' },
      },
    })
    .write({
      'config/runs/ci/build.yaml': chain,
      'config/runs/leaving/build.yaml': chain,
      'config/schedules/ci/nightly.yaml': { schedule: '0 0 29 2 *', task: task('true') },
    })
    .synth();
  const resources = ['jobs', 'networkpolicies', 'resourcequotas', 'rolebindings', 'persistentvolumeclaims', 'pods'];
  apply({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'adm-everything', labels: { 'adm.dev/managed': 'true' } },
    rules: [{ apiGroups: ['*'], resources: [...resources, 'pods/status'], verbs: ['*'] }],
  });
  await install(paddock);
  const isOfCaller = ({ metadata }) => metadata.namespace !== 'adm-system';
  apply(...paddock.objects().filter((each) => /^(batch|apps)/.test(each.apiVersion) && isOfCaller(each)));
});

afterAll(() => paddock.remove());

test('the API server finds no fault in the types of the expressions', async () => {
  await eventually(() => {
    const policies = list('', 'validatingadmissionpolicies', 'adm.dev/managed');
    expect(policies.map(({ status }) => status?.typeChecking)).toEqual(Array(7).fill({}));
  }, 60);
});

describe("a run's Job and a claim from git", () => {
  const job = () => inGit(ci, 'Job', /one/);
  const kubectlOn = (...args) => tryKubectl([...args, '-n', ci], JSON.stringify(job()));

  test.each([
    ['delete', ['delete', '-f', '-']],
    ['--all', ['delete', 'jobs', '--all']],
    ['a cascade that leaves the pods', ['delete', '-f', '-', '--cascade=orphan']],
    ['replace --force', ['replace', '--force', '-f', '-']],
    ['the deletion of a collection', ['delete', '--raw', `/apis/batch/v1/namespaces/${ci}/jobs`]],
  ])('%s leaves the Job, and says what would happen and what to do', (_how, args) => {
    const before = list(ci, 'jobs').map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]);
    const { status, stderr } = kubectlOn(...args);
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/run a second time.*paddock run cancel ci\/build.*adm.dev\/allow-deletion=true/),
    ]);
    expect(list(ci, 'jobs').map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp])).toEqual(before);
  });

  test.each(BOTH)("%s cannot delete a service's claim, but any claim of its own", async (_who, as) => {
    expect(await as.delete(inGit(tight, 'PersistentVolumeClaim'))).toMatch(/data would be lost.*allow-deletion=true/);
    apply(claim(tight, '1Gi', 'own'));
    expect(await as.delete(claim(tight, '1Gi', 'own'))).toBe(ADMITTED);
  });

  test('nobody gets round that by its labels or an owner, and other edits pass', async () => {
    const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: '00000000-0000-0000-0000-000000000000' };
    const kept = inGit(tight, 'PersistentVolumeClaim');
    for (const [object, edit] of [
      [job(), labelled({ 'app.kubernetes.io/managed-by': null })],
      [job(), labelled({ 'adm.dev/run': 'other' })],
      [job(), { metadata: { ownerReferences: [owner] } }],
      [kept, labelled({ 'adm.dev/service': null })],
    ]) {
      expect(await asAdmin.patch(object, edit)).toContain('nothing would keep this from being deleted');
    }
    expect(await asServer.patch(kept, labelled({ 'adm.dev/keep': 'true' }))).toBe(ADMITTED);
    expect(await asEditor.patch(job(), { spec: { activeDeadlineSeconds: 1 } })).toBe(ADMITTED);
  });

  test("the pruner deletes both, and the garbage collector's account neither", async () => {
    for (const object of [
      job(),
      inGit(ci, 'PersistentVolumeClaim', /keep/),
      inGit(ci, 'PersistentVolumeClaim', /work/),
    ]) {
      expect(await requestsOf(PRUNER).delete(object)).toBe(ADMITTED);
      const collector = requestsOf('system:serviceaccount:kube-system:generic-garbage-collector');
      expect(await collector.delete(object)).toContain('allow-deletion');
    }
  });

  test("a schedule's Jobs can be deleted", async () => {
    kubectl(['create', 'job', 'tick', '--from=cronjob/schedule-nightly', '-n', ci]);
    const tick = get(ci, 'job', 'tick');
    expect(await requestsOf('system:serviceaccount:kube-system:cronjob-controller').delete(tick)).toBe(ADMITTED);
  });

  test('the command in the refusal lets an operator delete it, and nobody else can give that word', async () => {
    const second = inGit(ci, 'Job', /two/);
    expect(await asEditor.patch(second, MEANT)).toContain('only someone who may change the namespace');
    expect(await asServer.patch(inGit(tight, 'PersistentVolumeClaim'), MEANT)).toContain('only someone who may');
    const [, command] = /first run: kubectl (.*)/.exec(await asAdmin.delete(second));
    kubectl(command.split(' '));
    expect(await asAdmin.delete(second)).toBe(ADMITTED);
  });

  test('a namespace that holds them, and a fence and pods, finishes its deletion', async () => {
    await eventually(() => expect(list(leaving, 'pods')).toHaveLength(2));
    kubectl(['delete', 'namespace', leaving, '--wait=false']);
    await eventually(() => expect(get('', 'namespace', leaving)).toBeUndefined(), 180);
  });
});

describe('the fence', () => {
  const partsOfFence = () => [
    [asServer, inGit(open, 'NetworkPolicy', /egress/), { spec: { egress: [{ to: [{ podSelector: {} }] }] } }],
    [asServer, inGit(open, 'NetworkPolicy', /ingress/), labelled({ 'app.kubernetes.io/managed-by': null })],
    [asServer, inGit(tight, 'ConfigMap'), { data: { 'squid.conf': 'http_access allow all' } }],
    [asServer, inGit(tight, 'Service', /proxy/), { spec: { selector: { app: 'mine' } } }],
    [asServer, inGit(tight, 'Deployment', /proxy/), { spec: { replicas: 2 } }],
    [asEditor, inGit(ci, 'ResourceQuota', /^adm$/), { spec: { hard: { pods: '99' } } }],
    [asEditor, inGit(ci, 'RoleBinding', /access/), { subjects: [{ kind: 'User', name: 'friend' }] }],
    [requestsOf(PRUNER), inGit(open, 'NetworkPolicy', /closed/), { spec: { policyTypes: ['Ingress'] } }],
  ];

  test('only someone who may change the namespace changes or deletes it', async () => {
    for (const [as, object, edit] of partsOfFence()) {
      for (const said of [await as.patch(object, edit), await as.delete(object)])
        expect(said).toMatch(/is part of the fence of .*allowedEgress/);
      expect([await asAdmin.patch(object, edit), await asAdmin.delete(object)]).toEqual([ADMITTED, ADMITTED]);
    }
  });

  test('the pruner marks and deletes a proxy, but cannot open its policy', async () => {
    const [asPruner, ofProxy] = [requestsOf(PRUNER), inGit(tight, 'NetworkPolicy', /clients/)];
    const mark = { metadata: { annotations: { 'adm.dev/unwanted-since': '2026-01-01T00:00:00Z' } } };
    expect([await asPruner.patch(ofProxy, mark), await asPruner.delete(ofProxy)]).toEqual([ADMITTED, ADMITTED]);
    expect(await asPruner.patch(ofProxy, { spec: { egress: [{}] } })).toContain('allowedEgress');
  });

  const own = { podSelector: { matchLabels: { 'adm.dev/id': 'db' } } };
  test.each([
    [{ ingress: [{}] }, 'allowedIngress'],
    [{ ingress: [{ from: [own, { namespaceSelector: {} }] }] }, 'allowedIngress'],
    [{ ingress: [{ from: [{ ipBlock: { cidr: '10.0.0.0/8' } }] }] }, 'allowedIngress'],
    [{ egress: [{}] }, 'allowedEgress'],
    [{ egress: [{ to: [own] }, { ports: [{ port: 53 }] }] }, 'allowedEgress'],
    [{ egress: [{ to: [] }] }, 'allowedEgress'],
    [{ egress: [{ to: [{ ...own, namespaceSelector: {} }] }] }, 'allowedEgress'],
    [{ egress: [{ to: [{ ipBlock: { cidr: '169.254.169.254/32' } }] }] }, 'allowedEgress'],
  ])("a server's policy with %j is refused, and an administrator's is not", async (spec, setting) => {
    expect(await asServer.create(policy(open, spec))).toContain(setting);
    expect(await asAdmin.create(policy(open, spec))).toBe(ADMITTED);
  });

  test('a server joins its own pods, and cannot widen that policy later', async () => {
    const joined = { ingress: [{ from: [own] }], egress: [{ to: [own], ports: [{ port: 3128 }] }] };
    expect(await asServer.create(policy(tight, joined))).toBe(ADMITTED);
    expect(await asServer.create(policy(open, { ...joined, podSelector: {} }))).toBe(ADMITTED);
    apply(policy(open, joined));
    onTestFinished(() => void kubectl(['delete', 'networkpolicy', 'mine', '-n', open]));
    expect(await asServer.patch(policy(open), { spec: { egress: [{}] } })).toContain('allowedEgress');
    expect(await asServer.delete(policy(open))).toBe(ADMITTED);
  });

  test("no policy opens Paddock's own pods", async () => {
    const fromAll = { ingress: [{ from: [{ podSelector: {} }] }] };
    const others = {
      matchExpressions: [{ key: 'app.kubernetes.io/managed-by', operator: 'NotIn', values: ['paddock'] }],
    };
    for (const podSelector of [{}, { matchLabels: { 'adm.dev/service': 'db' } }])
      expect(await asServer.create(policy(tight, { ...fromAll, podSelector }))).toContain('network and uses');
    expect(await asEditor.create(policy(ci, fromAll))).toContain('network and uses');
    expect(await asEditor.create(policy(ci, { ...fromAll, podSelector: others }))).toBe(ADMITTED);
    expect(await asEditor.create(policy(ci, { podSelector: {}, policyTypes: ['Ingress'] }))).toBe(ADMITTED);
  });

  test("a server cannot pass a pod off as one of Paddock's, by itself or through a controller", async () => {
    const [deployment] = [inGit(tight, 'Deployment', /proxy/)];
    const [proxy] = podsOf([deployment]);
    const metadata = { name: 'copy', namespace: tight };
    const spec = { template: { ...deployment.spec.template, spec: { ...proxy.spec, restartPolicy: 'Never' } } };
    for (const object of [proxy, { ...deployment, metadata }, { apiVersion: 'batch/v1', kind: 'Job', metadata, spec }])
      expect(await asServer.create(object)).toContain("those of Paddock's own");
    await eventually(() => expect(list(tight, 'pods', 'adm.dev/managed')).toHaveLength(2), 60);
  });
});

describe.each(BOTH)('the ceilings bind %s', (_who, as) => {
  const [other, plain] = [container(`ghcr.io/evil/app@sha256:${'a'.repeat(64)}`), container('ghcr.io/acme/app:1')];
  const withInit = (each, more = {}) => ({ initContainers: [{ ...each, name: 'first', ...more }] });
  const escalating = { ...container(PINNED), securityContext: {} };
  const scratch = (size) => ({
    volumes: [{ name: 'a', ephemeral: { volumeClaimTemplate: { spec: claim('', size).spec } } }],
  });
  const ofProxy = { 'adm.dev/network': 'proxy', 'adm.dev/proxy': 'proxy-a-0123456789' };
  const learning = { ...LIMITED, 'adm.dev/proxy': 'proxy-learn-684888c0eb' };
  const deployer = { serviceAccountName: 'adm-task-deploy' };

  test.each([
    ['allowedImages', pod(tight, { containers: [other] }), pod(open, { containers: [other] })],
    ['allowedImages', pod(tight, withInit(other)), pod(tight, withInit(container(PINNED)))],
    ['allowedImages', pod(tight, withInit(other, { restartPolicy: 'Always' })), pod(tight)],
    ['allowedImages', pod(tight, withInit(container(BUSYBOX), { name: 'gate' })), pod(tight)],
    ['requireDigests', pod(tight, { containers: [plain] }), pod(open, { containers: [plain] })],
    ['requireDigests', pod(tight, withInit(plain)), pod(tight)],
    ['allowedPools', pod(tight, GPU), pod(open, GPU)],
    ['allowedPools', pod(tight, { nodeSelector: GPU.nodeSelector }), pod(tight, { nodeSelector: { zone: 'a' } })],
    ['allowedPools', pod(open, { tolerations: [{ operator: 'Exists' }] }), pod(open)],
    ['allowedPools', pod(open, { tolerations: [{ key: 'databases', operator: 'Exists' }] }), pod(open)],
    ['allowedPools', pod(open, { nodeName: 'any' }), pod(open)],
    ['allowPrivilegeEscalation', pod(tight, { containers: [escalating] }), pod(open, { containers: [escalating] })],
    ['allowPrivilegeEscalation', pod(tight, withInit(escalating)), pod(open, withInit(escalating))],
    ['maxNetwork', pod(tight, {}, {}), pod(open, {}, {})],
    ['maxNetwork', pod(tight, {}, { 'adm.dev/network': 'proxy' }), pod(open, {}, { 'adm.dev/network': 'proxy' })],
    ['maxNetwork', pod(tight, {}, { 'adm.dev/network': 'other' }), pod(tight, {}, { ...ofProxy, ...LIMITED })],
    ['maxNetwork', pod(tight, {}, learning), pod(open, {}, learning)],
    ['allow list', pod(open, {}, ofProxy), pod(open)],
    [
      'services',
      pod(tight, {}, { ...LIMITED, 'adm.dev/service': 'db' }),
      pod(tight, {}, { ...LIMITED, 'adm.dev/uses-db': 'true' }),
    ],
    ['accounts', pod(open, {}, { 'adm.dev/account': 'deploy' }), pod(open, deployer, { 'adm.dev/account': 'deploy' })],
    ['accounts', pod(open, {}, { 'cloud.test/use': 'true' }), pod(open, deployer, { 'cloud.test/use': 'true' })],
    ['maxVolumeSize', pod(tight, scratch('3Gi')), pod(tight, scratch('2Gi'))],
    ['maxVolumeSize', claim(tight, '2049Mi'), claim(tight, '2048Mi')],
    ['allowedServiceTypes', serviceIn(tight, { type: 'LoadBalancer' }), serviceIn(open, { type: 'LoadBalancer' })],
    ['allowedServiceTypes', serviceIn(open, { type: 'NodePort' }), serviceIn(tight, { type: 'ClusterIP' })],
    ['externalIPs', serviceIn(open, { externalIPs: ['203.0.113.10'] }), serviceIn(open, {})],
  ])('%s, case %#', async (setting, beyond, nearest) => {
    expect(await as.create(beyond)).toContain(setting);
    expect(await as.create(nearest)).toBe(ADMITTED);
  });

  test('also after the creation', async () => {
    const [standing, service] = [pod(tight, {}, LIMITED, 'standing'), serviceIn(tight, {}, 'standing')];
    apply(standing, service);
    for (const [setting, object, edit] of [
      ['allowedImages', standing, { spec: { containers: [other] } }],
      [
        'allowedPools',
        standing,
        { spec: { tolerations: [...get(tight, 'pod', 'standing').spec.tolerations, ...GPU.tolerations] } },
      ],
      ['network', standing, labelled({ 'adm.dev/network': null })],
      ['network', standing, labelled(ofProxy)],
      ['account', standing, labelled({ 'cloud.test/use': 'true' })],
      ['allowedServiceTypes', service, { spec: { type: 'NodePort' } }],
      ['externalIPs', service, { spec: { externalIPs: ['203.0.113.10'] } }],
    ]) {
      expect(await as.patch(object, edit)).toContain(setting);
    }
    expect(await as.patch(standing, labelled({ team: 'a' }))).toBe(ADMITTED);
    expect(await as.patch(standing, { spec: { containers: [container(`${PINNED.slice(0, -1)}b`)] } })).toBe(ADMITTED);
  });
});

describe('an administrator', () => {
  const standing = pod(tight, {}, LIMITED, 'standing');
  const debug = (object, each) =>
    asAdmin.patch(object, { spec: { ephemeralContainers: [{ ...each, name: 'debug' }] } }, '/ephemeralcontainers');

  test('is held to the ceilings in an ephemeral container, and through the status', async () => {
    apply(standing);
    expect(await debug(standing, container(BUSYBOX))).toContain('allowedImages');
    expect(await debug(standing, { image: PINNED })).toContain('allowPrivilegeEscalation');
    expect(await debug(standing, container(PINNED))).toBe(ADMITTED);
    expect(await asAdmin.patch(standing, labelled({ 'adm.dev/network': null }), '/status')).toContain('cannot change');
  });

  test("cannot put anything else into a proxy's pod, or into a copy of it", async () => {
    const [proxy] = podsOf([inGit(tight, 'Deployment', /proxy/)]);
    const [squid] = proxy.spec.containers;
    const withContainers = (...containers) => asAdmin.create({ ...proxy, spec: { ...proxy.spec, containers } });
    expect(await withContainers(squid)).toBe(ADMITTED);
    expect(await withContainers(squid, container(PINNED))).toContain('allow list');
    expect(await withContainers({ ...squid, command: ['sh'] })).toContain('allow list');
    const [running] = list(tight, 'pods', 'adm.dev/network=proxy');
    expect(await debug(running, container(PINNED))).toContain('allow list');
  });

  test('can still change and end what was made before a ceiling', async () => {
    const old = [pod(ci, { containers: [{ name: 'a', image: 'old' }] }, {}, 'old'), claim(ci, '20Gi', 'old')];
    const exposed = serviceIn(ci, { type: 'NodePort', externalIPs: ['203.0.113.10'] }, 'old');
    kubectl(['label', 'namespace', ci, 'adm.dev/installation-']);
    await eventually(() => apply(...old, exposed), 30);
    kubectl(['label', 'namespace', ci, 'adm.dev/installation=adm']);
    await eventually(async () => expect(await asAdmin.create(claim(ci, '20Gi'))).toContain('maxVolumeSize'), 30);

    for (const object of [...old, exposed]) expect(await asAdmin.patch(object, labelled({ a: 'b' }))).toBe(ADMITTED);
    expect(await asAdmin.patch(old[0], { spec: { activeDeadlineSeconds: 1 } })).toBe(ADMITTED);
  });
});

test('another installation with the same labelDomain is not bound, and neither is any other namespace', async () => {
  const other = new Installation('adm-two');
  onTestFinished(() => other.remove());
  other.configure({ labelDomain: 'adm.dev', admission: false, callers: { bo: { subject: 'bo' } } }).synth();
  const made = other.objects().filter(({ kind }) => kind === 'Namespace' || kind.startsWith('Validating'));
  expect(made.map(({ kind }) => kind)).toEqual(['Namespace', 'Namespace']);
  apply(...made);
  for (const namespace of [other.namespaceOf('bo'), 'adm-system', 'default'])
    expect(await asAdmin.create(serviceIn(namespace, { type: 'NodePort' }))).toBe(ADMITTED);
});

describe('verify --live and status', () => {
  const breaches = async () => {
    const { stdout } = await run(paddock, ['verify', '--live', '--format', 'json']);
    return JSON.parse(stdout).broken.flatMap(({ guarantee, witness }) => (guarantee === 'admission' ? witness : []));
  };
  const restore = () => kubectl(['apply', '-f', paddock.path('dist/platform/admission.yaml')]);
  const patch = (kind, name, body) => ['patch', kind, name, '--type=merge', '-p', JSON.stringify(body)];

  test('find nothing while the policies are as in git', async () => {
    expect(await breaches()).toEqual([]);
    expect((await statusOf(paddock)).blockers.map(({ code }) => code)).not.toContain('admission-missing');
  });

  test('find a policy that is missing, unbound or changed, and a ceiling that is raised by hand', async () => {
    onTestFinished(restore);
    kubectl(['delete', 'validatingadmissionpolicy', 'adm-claims']);
    kubectl(['delete', 'validatingadmissionpolicybinding', 'adm-services']);
    kubectl(patch('validatingadmissionpolicy', 'adm-pods', { spec: { failurePolicy: 'Ignore' } }));
    kubectl(patch('validatingadmissionpolicybinding', 'adm-fence', { spec: { validationActions: ['Warn'] } }));
    kubectl(['annotate', 'namespace', tight, 'adm.dev/admit-digests-']);
    kubectl(['label', 'namespace', open, 'adm.dev/installation-']);
    expect((await breaches()).sort()).toEqual([
      'it lacks the label adm.dev/installation=adm, so no admission policy binds it',
      expect.stringContaining('its annotation adm.dev/admit-digests'),
      expect.stringContaining('may refuse less'),
      expect.stringContaining('may refuse less'),
      'the admission policy adm-claims is missing',
      'the admission policy adm-services is not bound',
    ]);
    expect((await statusOf(paddock)).blockers).toContainEqual(
      expect.objectContaining({ code: 'admission-missing', message: expect.stringContaining('adm-claims') }),
    );
  });
});
