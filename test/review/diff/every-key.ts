// What `diff` says when one key of the config changes. A row is:
//
//   [key, from, to, 'the gravest effect, then words of the report', other values of that file for both sides]
//
// In a key, `x` is an entry of a map and `0` one of a list. `undefined` leaves the key out.
// In place of an effect, `none` says that nothing is reported, and `refused` that synth does not take the key there.

const PROVIDER = { image: 'vault:1', command: 'get', audience: 'a' };

export const MAIN = {
  argocd: { repoURL: 'https://git.example.com/a.git' },
  networkPolicy: 'enforced',
  pools: { x: { tolerations: [{ key: 'a' }] } },
  providers: { x: PROVIDER, y: { ...PROVIDER, audience: 'b' } },
  profiles: { x: { maxRunningTasks: 3 } },
};

export const CALLER = {
  issuer: 'https://login.example.com',
  subject: 'ana',
  allowedPools: ['default', 'x'],
  accounts: { x: {} },
  allowedProviders: ['x', 'y'],
  artifactStore: { url: 's3://a' },
};

export const SERVICES = { x: { image: 'a:1', ports: [1], network: 'none' } };

export const RUN = { tasks: { first: { image: 'a:1', cmds: ['ls'] }, x: { image: 'a:1', cmds: [{ run: 'ls' }] } } };

export const SCHEDULE = { schedule: '0 3 * * *', task: RUN.tasks.x };

const PATCH = { 'pools.x.podPatch': [{ op: 'add', path: '/priorityClassName', value: 'a' }] };
const UPSTREAM = { upstreamProxy: { url: 'http://a.example.com:3128' } };
const CLUSTER_DNS = { 'defaults.dns': 'cluster' };
const ENDPOINT = { 'workloadIdentity.endpoints.x': { cidr: '169.254.1.1/32', ports: [80] } };
const KUBECONFIG = { 'argocd.destination.name': 'other', 'pruner.argocdKubeconfig': { secret: 'a', key: 'a' } };

export const MAIN_KEYS = [
  ['alerts', undefined, {}, 'neutral alerts is set'],
  ['alerts', {}, undefined, 'neutral alerts is removed'],
  ['alerts.labels', { release: 'a' }, { release: 'b' }, 'widen release'],
  ['alerts.runbook', 'https://a.test', 'https://b.test', 'neutral alerts.runbook'],
  ['version', undefined, 1, 'none'],
  ['name', 'a', 'b', 'widen the identity changes'],
  ['labelDomain', 'a.dev', 'b.dev', 'widen b.dev/managed'],
  ['namespacePrefix', 'a-', 'b-', 'widen the claims stay behind'],
  ['argocd.repoURL', 'https://git.example.com/a.git', 'https://git.example.com/b.git', 'widen b.git'],
  ['argocd.revision', 'main', 'next', 'widen main → next'],
  ['argocd.path', 'dist', 'other', 'widen dist/argocd → other/argocd'],
  ['argocd.namespace', 'argocd', 'other', 'widen Application paddock-root is removed'],
  ['argocd.namePrefix', 'a-', 'b-', 'widen Application a-root is removed'],
  ['argocd.destination.name', 'staging', 'prod', 'widen staging → prod'],
  ['argocd.destination.server', 'https://a.test', 'https://b.test', 'widen https://a.test → https://b.test'],
  ['networkPolicy', undefined, 'unenforced', 'widen networkPolicy: enforced → unenforced'],
  ['admission', undefined, false, 'widen admission is set to false'],
  ['pools.y', undefined, { runtimeClass: 'kata' }, 'neutral kata'],
  ['pools.default', undefined, { runtimeClass: 'kata' }, 'widen kata'],
  ['pools.x.nodeSelector', { zone: 'a' }, { zone: 'b' }, 'widen pools.x.nodeSelector.zone: a → b'],
  ['pools.x.tolerations.0.key', 'a', 'b', 'widen pools.x.tolerations[0].key: a → b'],
  ['pools.x.tolerations.0.operator', 'Equal', 'Exists', 'widen Equal → Exists'],
  ['pools.x.tolerations.0.value', 'a', 'b', 'widen value: a → b'],
  ['pools.x.tolerations.0.effect', 'NoSchedule', undefined, 'widen effect is removed'],
  ['pools.x.tolerations.0.tolerationSeconds', 1, 2, 'widen 1 → 2', { 'pools.x.tolerations.0.effect': 'NoExecute' }],
  ['pools.x.runtimeClass', 'gvisor', undefined, 'widen pools.x.runtimeClass is removed (it was gvisor)'],
  ['pools.x.podLabels', undefined, { mesh: 'a' }, 'widen pools.x.podLabels.mesh is set to a'],
  ['pools.x.podAnnotations', undefined, { role: 'admin' }, 'widen pools.x.podAnnotations.role is set to admin'],
  ['pools.x.podPatch.0.op', 'add', 'remove', 'refused needs a value, unless its op is remove', PATCH],
  [
    'pools.x.podPatch.0.path',
    '/priorityClassName',
    '/schedulerName',
    'widen podPatch.schedulerName is set to a',
    PATCH,
  ],
  ['pools.x.podPatch.0.value', 'a', 'b', 'widen pools.x.podPatch.priorityClassName: a → b', PATCH],
  ['pools.x.podPatch', PATCH['pools.x.podPatch'], undefined, 'widen podPatch.priorityClassName is removed'],
  [
    'pools.x.podPatch',
    undefined,
    [{ op: 'add', path: '/containers/*/env/-', value: { name: 'A', value: 'a' } }],
    'widen {*: {env: …}}',
  ],
  ['pools.y', undefined, { podPatch: PATCH['pools.x.podPatch'] }, 'widen priorityClassName: a'],
  ['images.node', 'a:1', 'b:1', 'widen images.node: a:1 → b:1'],
  ['images.busybox', 'a:1', 'b:1', 'widen images.busybox: a:1 → b:1'],
  ['images.squid', 'a:1', 'b:1', 'widen images.squid: a:1 → b:1'],
  ['imageRewrites', undefined, { 'ghcr.io/': 'b.test/' }, 'widen imageRewrites.ghcr.io/ is set to b.test/'],
  ['upstreamProxy.url', 'http://a.test:1', 'http://b.test:1', 'widen upstreamProxy.host: a.test → b.test'],
  ['upstreamProxy.noProxy', undefined, ['b.test'], 'widen b.test', UPSTREAM],
  ['images.git', 'a:1', 'b:1', 'widen images.git: a:1 → b:1'],
  ['images.rclone', 'a:1', 'b:1', 'widen images.rclone: a:1 → b:1'],
  ['pools.x.overhead', { cpu: 1 }, { cpu: 2 }, 'neutral pools.x.overhead.cpu'],
  ['providers.z', undefined, PROVIDER, 'neutral command: …'],
  ['providers.x.image', 'a:1', 'b:1', 'widen providers.x.image: a:1 → b:1'],
  ['providers.x.command', 'a', 'b', 'widen providers.x.command changes'],
  ['providers.x.audience', 'c', 'd', 'widen providers.x.audience: c → d'],
  ['providers.x.env', { A: 'a' }, { A: 'b' }, 'widen providers.x.env.A changes'],
  ['pruner.schedule', '0 * * * *', '1 * * * *', 'neutral pruner.schedule: 0 * * * * → 1 * * * *'],
  ['pruner.grace', '10m', '1m', 'widen pruner.grace: 10m → 1m'],
  ['pruner.maxDeletes', 1, 2, 'widen maxDeletes'],
  ['pruner.dryRun', true, false, 'widen dryRun'],
  ['pruner.imagePullSecrets', undefined, ['a'], 'widen imagePullSecrets'],
  ['pruner.argocdKubeconfig.secret', 'a', 'b', 'widen secretName: a → b', KUBECONFIG],
  ['pruner.argocdKubeconfig.key', 'a', 'b', 'widen key: a → b', KUBECONFIG],
  ['pruner.pool', undefined, 'x', 'widen tolerations is set'],
  ['platform', undefined, 'k3s', 'neutral platform is set to k3s'],
  ['ipFamilies', ['IPv4'], ['IPv4', 'IPv6'], 'widen can now reach ::/0 except'],
  ['policyForm', undefined, 'hammerkit', 'widen policyForm is set to hammerkit'],
  ['policyForm', 'hammerkit', undefined, 'narrow no longer have the form of policyForm: hammerkit'],
  ['ipFamilies', ['IPv4'], ['IPv6'], 'widen ipFamilies: IPv4 → IPv6'],
  ['clusterDns.namespace', 'a', 'b', 'widen in namespace b', CLUSTER_DNS],
  ['clusterDns.podLabels', [{ app: 'a' }], [{ app: 'b' }], 'widen pods with app=b', CLUSTER_DNS],
  ['clusterDns.port', 53, 5353, 'widen 5353', CLUSTER_DNS],
  ['clusterDns.nodeCaches', undefined, ['169.254.20.10/32'], 'widen can now reach 169.254.20.10', CLUSTER_DNS],
  ['clusterRanges', ['203.0.113.0/24'], undefined, 'widen can now reach 203.0.113.0/24'],
  [
    'workloadIdentity.endpoints.x.cidr',
    '169.254.1.1/32',
    '169.254.1.2/32',
    'widen tasks with an account can now reach 169.254.1.2',
    ENDPOINT,
  ],
  [
    'workloadIdentity.endpoints.x.ports',
    [80],
    [80, 81],
    'widen workloadIdentity.endpoints gains 169.254.1.1/32 on TCP 81',
    ENDPOINT,
  ],
  ['workloadIdentity.podLabels', undefined, { use: 'a' }, 'widen workloadIdentity.podLabels.use is set to a'],
  ['userIds', 'fixed', 'assigned', 'neutral run as the user that the cluster assigns'],
  ['userIds', 'assigned', 'fixed', 'neutral run as the user 65534'],
  ['maxJobNameLength', 57, 63, 'widen maxJobNameLength: 57 → 63'],
  ['lockTopologyKey', 'a', 'b', 'neutral lockTopologyKey: a → b'],
  // These three hold the keys of a caller.
  ['defaults', { maxNetwork: 'none' }, { maxNetwork: 'open' }, 'widen maxNetwork: none → open'],
  [
    'profiles',
    { y: { maxPending: '1h' } },
    { y: { maxPending: '2h' } },
    'widen maxPending',
    { callers: { bob: { ...CALLER, subject: 'bob', profiles: ['y'] } } },
  ],
  ['callers', undefined, { bob: { ...CALLER, subject: 'bob' } }, 'widen the caller is added'],
];

const EGRESS = { 'allowedEgress.x': { cidr: '10.1.0.0/24' } };
const INGRESS = { 'allowedIngress.x': { namespace: 'a' } };
const TO_NAMESPACE = { 'allowedEgress.x': { namespace: 'a' } };
const VIEW = { 'access.x.role': 'view' };
const SERVER = { server: { kind: 'User', name: 'a' } };
const CLOSED = { defaultNetwork: 'none' };
const QUEUE = { 'queue.clusterQueue': 'a' };
const SERVICE_KEEP = { 'services.x.keep': [{ path: '/a' }] };
const serviceSecret = (more) => ({ 'services.x.secrets': [{ secret: 'a', key: 'a', ...more }] });
const RESTARTS = 'neutral services restart with their new';

const SERVICE_KEYS = [
  ['services.y', undefined, SERVICES.x, 'widen services are added'],
  ['services.y', SERVICES.x, undefined, 'destroy services leave git'],
  ['services.x.image', 'a:1', 'a:2', `${RESTARTS} image (a:1 → a:2), and`],
  ['services.x.cmd', 'a', 'b', `${RESTARTS} cmd, and`],
  ['services.x.args', ['a'], ['b'], `${RESTARTS} args, and`],
  ['services.x.env', { A: 'a' }, { A: 'b' }, `${RESTARTS} env`],
  ['services.x.secrets.0.env', 'A', 'B', `${RESTARTS} secrets, and`, serviceSecret()],
  ['services.x.secrets.0.path', '/a', '/b', `${RESTARTS} secrets, and`, serviceSecret()],
  ['services.x.secrets.0.mode', '0400', '0440', 'neutral secrets', serviceSecret({ path: '/a' })],
  ['services.x.secrets.0.key', 'a', 'b', `${RESTARTS} secrets, and`, serviceSecret({ env: 'A' })],
  ['services.x.secrets.0.secret', 'a', 'b', 'widen the service x gains Secrets: b', serviceSecret({ env: 'A' })],
  [
    'services.x.secrets.0.provider',
    'x',
    'y',
    'refused is for steps only',
    serviceSecret({ path: '/a', secret: undefined }),
  ],
  ['services.x.resources.requests', { cpu: 1 }, { cpu: 2 }, `${RESTARTS} resources`],
  ['services.x.resources.limits', { cpu: 1 }, { cpu: 2 }, `${RESTARTS} resources`],
  ['services.x.user', 1, 2, `${RESTARTS} user (1 → 2), and`],
  ['services.x.ports', [1], [1, 2], 'widen tasks that use the service x can now reach it on TCP 2'],
  ['services.x.ports', [1, 2], [1], 'narrow can no longer reach it on TCP 2'],
  ['services.x.healthcheck', 'a', 'b', `${RESTARTS} healthcheck, and`],
  ['services.x.network', 'none', 'open', 'widen the service x can now reach the open network'],
  ['services.x.network', 'open', 'none', 'narrow the service x can no longer reach the open network'],
  [
    'services.x.network.allow',
    ['a.test:1'],
    ['b.test:1'],
    'widen the service x can now reach b.test:1',
    { 'services.x.network': {} },
  ],
  ['services.x.keep.0.path', '/a', '/b', 'destroy claims of services leave git', SERVICE_KEEP],
  ['services.x.keep.0.size', '1Gi', '2Gi', 'ignored a claim that exists stays as it is', SERVICE_KEEP],
  ['services.x.pool', undefined, 'x', `${RESTARTS} pool, and`],
];

export const CALLER_KEYS = [
  ['issuer', 'https://a.test', 'https://b.test', 'widen ana of https://b.test now acts as ana'],
  ['subject', 'a', 'b', 'widen the claims stay behind'],
  ['profiles', undefined, ['x'], 'widen maxRunningTasks: 2 → 3'],
  ['namespace', undefined, 'paddock-0123456789abcdef', 'widen the claims stay behind'],
  ['quota', { pods: 5 }, { pods: 6 }, 'widen quota.pods: 5 → 6'],
  ['defaultResources.requests', { cpu: 1 }, { cpu: 2 }, 'neutral defaultResources.requests.cpu: 1 → 2'],
  ['defaultResources.limits', { cpu: 1 }, { cpu: 2 }, 'widen defaultResources.limits.cpu: 1 → 2'],
  ['deniedEgress', undefined, ['169.254.0.0/16'], 'widen can now reach 10.0.0.0/8'],
  ['extraDeniedEgress', undefined, ['203.0.113.0/24'], 'narrow can no longer reach 203.0.113.0/24'],
  ['allowedEgress.x.cidr', '10.1.0.0/24', '10.1.0.0/23', 'widen can now reach 10.1.1.0/24'],
  ['allowedEgress.x.ports', [80], [80, 81], 'widen on TCP 81', EGRESS],
  ['allowedEgress.x.namespace', 'a', 'b', 'widen can now reach all pods in namespace b'],
  ['allowedEgress.x.podLabels', { app: 'a' }, undefined, 'widen all pods in namespace a', TO_NAMESPACE],
  // One file cannot make a link. What diff says of a whole one is in ../links.test.ts.
  ['allowedEgress.x.caller', 'bob', 'cy', 'refused no caller is named bob', { 'allowedEgress.x.ports': [80] }],
  ['allowedIngress.x.caller', 'bob', 'cy', 'refused no caller is named bob', { 'allowedIngress.x.ports': [80] }],
  ['allowedIngress.x.namespace', 'a', 'b', 'widen in namespace b'],
  ['allowedIngress.x.podLabels', { app: 'a' }, undefined, 'widen all pods in namespace a', INGRESS],
  ['allowedIngress.x.ports', [80], [80, 81], 'widen on TCP 81', INGRESS],
  ['dns', 'cluster', 'any', 'widen on TCP/UDP 53'],
  ['access.x.user', 'a', 'b', 'widen User b gains', VIEW],
  ['access.x.group', 'a', 'b', 'widen Group b gains', VIEW],
  ['access.x.serviceAccount', 'n/a', 'n/b', 'widen ServiceAccount n/b gains', VIEW],
  ['access.x.role', 'view', 'debug', 'widen pods/exec', { 'access.x.user': 'a' }],
  ['server.kind', 'User', 'Group', 'widen Group a gains', SERVER],
  ['server.name', 'a', 'b', 'widen User b gains', SERVER],
  ['server.namespace', 'm', 'n', 'widen ServiceAccount n/a gains', { server: { kind: 'ServiceAccount', name: 'a' } }],
  ['runRole', undefined, 'other', 'widen gains the role other', SERVER],
  ['podSecurity', 'restricted', 'baseline', 'widen podSecurity: restricted → baseline'],
  ['maxRunningTasks', 2, 3, 'widen maxRunningTasks: 2 → 3'],
  ['maxTaskDuration', '1h', '2h', 'widen maxTaskDuration'],
  ['maxPending', '2h', '3h', 'widen maxPending'],
  ['defaultNetwork', 'none', 'open', 'widen defaultNetwork: none → open'],
  ['defaultNetwork.allow', ['a.test:22'], ['b.test:22'], 'widen defaultNetwork gains b.test:22'],
  ['maxNetwork', 'none', 'open', 'widen maxNetwork: none → open', CLOSED],
  ['maxNetwork', 'open', 'none', 'narrow runs that Argo CD has begun are not affected', CLOSED],
  ['maxNetwork.allow', ['a.x.test:22'], ['*.x.test:22'], 'widen maxNetwork gains *.x.test:22', CLOSED],
  ['maxNetwork.allow', ['*.x.test:22'], ['a.x.test:22'], 'narrow maxNetwork loses *.x.test:22', CLOSED],
  ['storageClass', 'encrypted', 'plain', 'widen storageClass: encrypted → plain'],
  ['volumeSize', '1Gi', '2Gi', 'neutral volumeSize: 1Gi → 2Gi'],
  ['maxVolumeSize', '10Gi', '1Ti', 'widen maxVolumeSize: 10Gi → 1Ti'],
  ['maxVolumeSize', '10Gi', '2Gi', 'narrow maxVolumeSize'],
  ['keepVolumes', 'forever', '1h', 'destroy expire sooner, and claims that have left git'],
  ['retention.maxAge', '24h', '1h', 'destroy retention.maxAge: 24h → 1h'],
  ['retention.maxAge', '24h', '100h', 'neutral retention.maxAge'],
  ['retention.maxRuns', 20, 3, 'destroy retention.maxRuns: 20 → 3'],
  ['accounts.x.annotations', undefined, { role: 'admin' }, 'widen role is set to admin'],
  ['allowedPools', ['default'], ['default', 'x'], 'widen allowedPools gains x'],
  ['allowedImages', ['ghcr.io/acme/*'], undefined, 'widen allowedImages: ghcr.io/acme/* → *'],
  ['allowedImages', ['ghcr.io/acme/*'], ['ghcr.io/acme*'], 'widen allowedImages gains ghcr.io/acme*'],
  ['allowedImages', ['ghcr.io/*'], ['ghcr.io/acme/*'], 'narrow allowedImages loses ghcr.io/*'],
  ['requireDigests', true, false, 'widen requireDigests'],
  ['requireDigests', undefined, true, 'narrow requireDigests'],
  ['allowedSecrets', [], undefined, 'widen allowedSecrets: none → *'],
  ['allowedSecrets', ['ci-a*'], ['ci-*'], 'widen allowedSecrets gains ci-*'],
  ['allowedSecrets', ['ci-*'], ['ci-a*'], 'narrow allowedSecrets loses ci-*'],
  [
    'allowedSecrets',
    undefined,
    ['*', 'pull'],
    'widen runs can now read the Secret pull',
    { imagePullSecrets: ['pull'] },
  ],
  ['allowedRepos', ['https://g.test/a/*'], undefined, 'widen allowedRepos: https://g.test/a/* → *'],
  ['allowedRepos', ['https://g.test/*'], ['https://g.test/a/*'], 'narrow allowedRepos loses https://g.test/*'],
  ['apps.repos', ['https://b.test/*'], ['https://a.test/*'], 'widen apps.repos gains https://a.test/*'],
  ['apps', { repos: ['https://a.test/*'] }, undefined, 'narrow what they deployed stays'],
  ['apps.groups', undefined, ['a'], 'widen apps.groups gains a', { 'apps.repos': ['https://a.test/*'] }],
  ['allowedServiceTypes', undefined, ['NodePort'], 'widen allowedServiceTypes: none → NodePort'],
  ['allowedProviders', ['x'], ['x', 'y'], 'widen allowedProviders gains y'],
  ['artifactStore.url', 's3://a', 's3://b', 'widen artifactStore.url: s3://a → s3://b'],
  ['artifactStore.endpoint', undefined, 'https://b.test', 'widen artifactStore.endpoint is set to https://b.test'],
  ['artifactStore.region', undefined, 'eu-west-1', 'widen artifactStore.region is set to eu-west-1'],
  ['artifactStore.secret', 'a', 'b', 'widen artifactStore.secret: a → b'],
  ['allowPrivilegeEscalation', false, true, 'widen allowPrivilegeEscalation'],
  ['allowPrivilegeEscalation', true, undefined, 'narrow allowPrivilegeEscalation is set to false'],
  ['imagePullSecrets', ['a'], ['a', 'b'], 'widen imagePullSecrets gains b'],
  ['namespaceLabels', undefined, { mesh: 'a' }, 'widen read it yourself: namespaceLabels.mesh is set to a'],
  ['namespaceLabels', { owner: 'a' }, { owner: 'b' }, 'neutral namespaceLabels.owner: a → b'],
  ['namespaceAnnotations', undefined, { role: 'admin' }, 'widen role is set to admin'],
  ['podLabels', undefined, { mesh: 'a' }, 'widen podLabels.mesh is set to a'],
  ['podAnnotations', undefined, { role: 'admin' }, 'widen podAnnotations.role is set to admin'],
  ['queue', undefined, { clusterQueue: 'a' }, 'widen queue is set to a, so the ClusterQueue a alone limits'],
  [
    'queue',
    { clusterQueue: 'a' },
    undefined,
    "widen so the quota limits the tasks' resources; tasks that wait in a may",
  ],
  ['queue.clusterQueue', 'a', 'b', 'widen queue: a → b'],
  ['queue.maxWaiting', 1, 2, 'widen queue.maxWaiting: 1 → 2', QUEUE],
  ['queue.maxWaiting', 2, 1, 'narrow queue.maxWaiting: 2 → 1', QUEUE],
  [
    'objects',
    undefined,
    { x: { apiVersion: 'v1', kind: 'ConfigMap' } },
    'widen read it yourself: ConfigMap x is added',
  ],
  ...SERVICE_KEYS.map(([key, from, to, effect, beside]) => [key, from, to, effect, { services: SERVICES, ...beside }]),
];

/** The keys that tasks, steps and services share, below `at`. */
function processKeys(at, beside = {}, ofProvider = 'ignored secrets') {
  const secret = (more) => ({ ...beside, [`${at}.secrets`]: [{ secret: 'a', key: 'a', ...more }] });
  return [
    [`${at}.image`, 'a:1', 'a:2', 'ignored keep their old image', beside],
    [`${at}.env`, { A: 'a' }, { A: 'b' }, 'ignored keep their old env', beside],
    [`${at}.secrets.0.env`, 'A', 'B', 'ignored keep their old secrets, even', secret()],
    [`${at}.secrets.0.path`, '/a', '/b', 'ignored keep their old secrets, even', secret()],
    [`${at}.secrets.0.mode`, '0400', '0440', 'ignored secrets', secret({ path: '/a' })],
    [`${at}.secrets.0.secret`, 'a', 'b', 'ignored keep their old secrets, even', secret({ env: 'A' })],
    [`${at}.secrets.0.provider`, 'x', 'y', ofProvider, secret({ path: '/a', secret: undefined })],
    [`${at}.secrets.0.key`, 'a', 'b', 'ignored keep their old secrets, even', secret({ env: 'A' })],
    [`${at}.resources.requests`, { cpu: 1 }, { cpu: 2 }, 'ignored keep their old resources', beside],
    [`${at}.resources.limits`, { cpu: 1 }, { cpu: 2 }, 'ignored keep their old resources', beside],
  ];
}

const CHECKOUT = { 'tasks.x.checkout.repo': 'https://g.test/a.git' };
const SERVICE = { 'tasks.x.services.x.image': 'a:1' };
const KEEP = { 'tasks.x.keep': [{ path: '/a' }] };

export const RUN_KEYS = [
  ...processKeys('tasks.x'),
  ...processKeys('tasks.x.services.x', SERVICE, 'refused is for steps only'),
  ['tasks.y', undefined, RUN.tasks.first, 'rerun do not wait for them'],
  ['tasks.y', RUN.tasks.first, undefined, 'destroy may still start them'],
  ['tasks.x.cmds.0.run', 'a', 'b', 'ignored cancel it and add it under a new id'],
  ...processKeys('tasks.x.cmds.0'),
  ['tasks.x.cmds.0.command', ['a'], ['b'], 'ignored keep their old cmds, even', { 'tasks.x.cmds.0.run': undefined }],
  ['tasks.x.cmds.0.when', undefined, 'always', 'ignored when'],
  ['tasks.x.cmds.0.workingDir', '/a', '/b', 'ignored keep their old workingDir'],
  ['tasks.x.user', 1, 2, 'ignored keep their old user'],
  ['tasks.x.services.x.user', 1, 2, 'ignored keep their old user', SERVICE],
  ['tasks.x.services.x.args', ['a'], ['b'], 'ignored keep their old args, even', SERVICE],
  ['tasks.x.checkout.repo', 'https://g.test/a.git', 'https://g.test/b.git', 'ignored keep their old checkout'],
  ['tasks.x.checkout.ref', 'a', 'b', 'ignored keep their old checkout', CHECKOUT],
  ['tasks.x.checkout.depth', 1, 0, 'ignored keep their old checkout', CHECKOUT],
  ['tasks.x.checkout.path', 'a', 'b', 'ignored keep their old checkout', CHECKOUT],
  ['tasks.x.checkout.secret', 'a', 'b', 'ignored keep their old checkout', CHECKOUT],
  ['tasks.x.checkout.lfs', true, false, 'ignored keep their old checkout', CHECKOUT],
  ['tasks.x.checkout.submodules', false, true, 'ignored keep their old checkout', CHECKOUT],
  ['tasks.x.matrix', { A: ['a'] }, { A: ['a', 'b'] }, 'rerun ana/x/x-b'],
  ['tasks.x.retries.onEviction', 0, 2, 'rerun the number of retries: 0 → 2 in runs that Argo CD has yet to begin'],
  ['tasks.x.retries.onAny', 0, 1, 'rerun may run more than once'],
  ['tasks.x.retries.onFailure', 0, 1, 'rerun may run more than once'],
  ['tasks.x.retries.onFailure', 2, 1, 'ignored narrow run [ana] the number of retries: 2 → 1'],
  ['tasks.x.skipIfUnchanged', ['a'], ['b'], 'ignored skipIfUnchanged', KEEP],
  ['tasks.x.artifacts.paths', ['a'], ['b'], 'ignored keep their old artifacts'],
  ['tasks.x.artifacts.optional', false, true, 'ignored keep their old artifacts', { 'tasks.x.artifacts.paths': ['a'] }],
  [
    'tasks.x.artifacts.when',
    'always',
    'failure',
    'ignored keep their old artifacts',
    { 'tasks.x.artifacts.paths': ['a'] },
  ],
  ['tasks.x.shm', '1Gi', '2Gi', 'ignored keep their old shm'],
  ['tasks.x.scratch', { '/a': '1Gi' }, { '/b': '1Gi' }, 'ignored keep their old scratch'],
  ['tasks.x.timeout', '1m', '2m', 'ignored keep their old timeout'],
  ['tasks.x.pool', undefined, 'x', 'ignored keep their old pool, even'],
  ['tasks.x.account', undefined, 'x', 'ignored keep their old account'],
  ['tasks.x.uses', undefined, ['x'], 'ignored uses, even'],
  ['tasks.x.needs', undefined, ['first'], 'ignored needs'],
  ['tasks.x.needs', ['first'], undefined, 'destroy workspace claims leave git'],
  ['tasks.x.if', 'a', 'b', 'ignored keep their old if, even'],
  ['tasks.x.when', 'always', 'failure', 'ignored when', { 'tasks.x.needs': ['first'] }],
  ['defaults', { timeout: '1m' }, { timeout: '2m' }, 'ignored keep their old timeout'],
  ['tasks.x.services.x.cmd', 'a', 'b', 'ignored keep their old cmd, even', SERVICE],
  ['tasks.x.services.x.ports', [1], [2], 'ignored keep their old ports', SERVICE],
  ['tasks.x.services.x.healthcheck', 'a', 'b', 'ignored keep their old healthcheck, even', SERVICE],
  ['tasks.x.keep.0.path', '/a', '/b', 'destroy kept claims leave git', KEEP],
  ['tasks.x.keep.0.size', '1Gi', '2Gi', 'ignored a claim that exists stays as it is', KEEP],
  ['tasks.x.network', 'open', 'none', 'ignored even in tasks that still wait'],
  ['tasks.x.network', 'none', 'open', 'widen in runs that Argo CD has yet to begin'],
  ['tasks.x.network', { allow: ['a.test'] }, 'learn', 'widen tasks with a limited network become open'],
  ['tasks.x.network.allow', ['a.test'], ['b.test'], 'ignored still ask for the old proxy'],
  ['startBy', '2100-01-01T00:00:00Z', '2100-01-02T00:00:00Z', 'ignored start-by'],
  ['volumeScope', 'a', 'b', 'destroy kept claims leave git', KEEP],
  ['workspace.claim', 'a', 'b', 'ignored keep their old workspace, even'],
  ['workspace.subPath', 'a', 'b', 'ignored keep their old workspace, even', { 'workspace.claim': 'a' }],
];

/** Where a schedule's task does not simply take at its next tick what a run's task ignores. */
const UNLIKE_A_RUN = {
  'task.cmds.0.run': 'neutral schedules change their cmds, starting',
  'task.retries.onEviction': 'neutral may run more than once',
  'task.retries.onAny': 'neutral may run more than once',
  'task.retries.onFailure': 'neutral may run more than once',
  'task.keep.0.size': 'ignored a claim that exists stays as it is',
  'task.network.allow': 'narrow hosts b.test:443, b.test:80',
};
const inSchedule = (key) => key.replace('tasks.x.', 'task.');

const TASK_KEYS = RUN_KEYS.filter(([key]) => /^tasks\.x\.(?!needs|if|when|matrix|network$)/.test(key)).map(
  ([key, from, to, effect, beside = {}]) => [
    inSchedule(key),
    from,
    to,
    UNLIKE_A_RUN[inSchedule(key)] ??
      effect
        .replace(/^ignored/, 'neutral')
        .replace('keep their old', 'change their')
        .replace(', even', ', starting with their next Job'),
    Object.fromEntries(Object.entries(beside).map(([other, value]) => [inSchedule(other), value])),
  ],
);

export const SCHEDULE_KEYS = [
  ...TASK_KEYS,
  ['task.network', 'none', 'open', 'widen get an open network, starting with their next Job'],
  ['task.network', 'none', 'learn', 'widen get an open network, starting with their next Job'],
  ['task.network', 'open', 'none', 'neutral 0 with an open network'],
  ['schedule', '@daily', '@hourly', 'neutral schedule: @daily → @hourly; if a scheduled time was missed'],
  ['timeZone', undefined, 'Europe/Berlin', 'neutral timeZone: Etc/UTC → Europe/Berlin'],
  ['suspend', false, true, 'neutral schedules are suspended'],
  ['suspend', true, false, 'neutral schedules resume; if a scheduled time was missed'],
  ['history', 3, 1, 'destroy history: 3 → 1'],
  ['history', 3, 4, 'neutral history: 3 → 4'],
  ['volumeScope', 'a', 'b', 'destroy kept claims leave git', { 'task.keep': [{ path: '/a' }] }],
];
