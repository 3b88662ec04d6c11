// Ordinary pull requests to one installation. The comment that each gets is in comments/, under the same name.

const task = (more = {}) => ({ image: 'node:22', cmds: ['npm test'], ...more });

/** The files of the config before any of them. */
export const installation = () => ({
  'paddock.yaml': {
    argocd: { repoURL: 'https://git.example.com/platform/gitops.git' },
    defaults: {
      issuer: 'https://login.example.com',
      quota: { 'requests.cpu': 4, 'requests.memory': '8Gi' },
      defaultResources: { requests: { cpu: '250m', memory: '256Mi' } },
    },
    profiles: { ci: { maxRunningTasks: 4, defaultNetwork: { allow: ['registry.npmjs.org:443'] } } },
  },
  'callers/ana.yaml': { subject: '00417', access: { ana: { user: 'ana@example.com', role: 'view' } } },
  'callers/shop.yaml': {
    subject: 'shop',
    profiles: ['ci'],
    access: { team: { group: 'shop-developers', role: 'view' } },
    services: { db: { image: 'postgres:16', ports: [5432], keep: [{ path: '/data', size: '5Gi' }] } },
  },
  'runs/ana/hello.yaml': { tasks: { greet: task() } },
  'schedules/shop/nightly.yaml': { schedule: '0 3 * * *', task: task({ uses: ['db'], env: { TOKEN: 'hunter2' } }) },
});

const edit = (path, change) => (files) => void change(files[path]);
const set = (path, settings) => edit(path, (content) => Object.assign(content, settings));
const [ana, shop] = ['ana', 'shop'].map((name) => (settings) => set(`callers/${name}.yaml`, settings));
const db = (change) => edit('callers/shop.yaml', ({ services }) => change(services.db));
const nightly = (change) => edit('schedules/shop/nightly.yaml', (schedule) => Object.assign(schedule.task, change));
const all =
  (...changes) =>
  (files) =>
    changes.forEach((change) => change(files));
const write = (more) => (files) => Object.assign(files, more);
const remove = (form) => (files) => Object.keys(files).forEach((path) => form.test(path) && delete files[path]);

const link = (podLabels) =>
  all(
    ana({ allowedEgress: { shop: { caller: 'shop', ports: [8080] } } }),
    shop({ allowedIngress: { ana: { caller: 'ana', podLabels, ports: [8080] } } }),
  );

/** As a module of the user's would, with `metadata.addLabel`. */
const labelEverything = (key, value) => (object) => (object.metadata.labels[key] = value);

/** `before` prepares the base, `change` edits the config, and `patch` edits each object of the output. */
export const PULL_REQUESTS = {
  'cost-centre-label': {
    change: edit('paddock.yaml', ({ defaults }) => {
      defaults.namespaceLabels = { 'cost-centre': 'retail' };
      defaults.podLabels = { 'cost-centre': 'retail' };
    }),
  },
  'label-on-everything': {
    before: shop({ namespace: 'shop' }),
    patch: labelEverything('example.com/cost-center', 'platform'),
  },
  'unknown-label-on-everything': { patch: labelEverything('example.com/zone', 'trusted') },
  'mesh-label': { change: ana({ namespaceLabels: { 'istio-injection': 'enabled' } }) },
  'label-that-a-link-selects': { before: link({ team: 'web' }), change: ana({ podLabels: { team: 'web' } }) },
  'annotation-with-a-token': {
    before: ana({ namespaceAnnotations: { 'example.com/alerts': 'https://chat.example.com/hook?token=hunter2' } }),
    change: ana({ namespaceAnnotations: { 'example.com/alerts': 'https://chat.example.com/hook?token=hunter3' } }),
  },
  'offboard-a-team': { change: remove(/shop/) },
  'offboard-a-team-with-a-queue': {
    before: all(
      shop({ namespace: 'shop', queue: { clusterQueue: 'shared' }, defaultNetwork: 'none' }),
      db((service) => (service.network = 'open')),
      link(undefined),
    ),
    change: all(remove(/shop/), ana({ allowedEgress: undefined })),
  },
  'remove-a-service': { before: remove(/nightly/), change: shop({ services: undefined }) },
  'larger-quota': { change: shop({ quota: { 'requests.cpu': 8 }, maxRunningTasks: 6 }) },
  'larger-volume': { change: db(({ keep }) => (keep[0].size = '10Gi')) },
  'postgres-17': { change: db((service) => (service.image = 'postgres:17')) },
  'host-in-a-profile': {
    change: edit('paddock.yaml', ({ profiles }) => profiles.ci.defaultNetwork.allow.push('github.com:443')),
  },
  'edit-a-schedule': {
    change: nightly({ image: 'node:24', cmds: ['npm audit'], env: { TOKEN: 'hunter3' }, timeout: '30m' }),
  },
  'new-run': { change: write({ 'runs/ana/report.yaml': { tasks: { build: task({ network: 'none' }) } } }) },
  'edit-a-run': { change: edit('runs/ana/hello.yaml', ({ tasks }) => (tasks.greet.cmds = ['npm run lint'])) },
  'rename-a-task': { change: set('runs/ana/hello.yaml', { tasks: { test: task() } }) },
  'new-team': {
    change: write({
      'callers/payments.yaml': {
        namespace: 'payments',
        profiles: ['ci'],
        apps: { repos: ['https://git.example.com/payments/*'], groups: ['payments-developers'] },
        access: { team: { group: 'payments-developers', role: 'debug' } },
        allowedEgress: { ledger: { cidr: '10.30.0.0/24', ports: [5432] } },
        allowedImages: ['ghcr.io/acme/*'],
        quota: { 'requests.cpu': 16 },
        keepVolumes: '7d',
      },
    }),
  },
  link: { change: link(undefined) },
  'admission-off': { change: set('paddock.yaml', { admission: false }) },
  'debug-access': { change: ana({ access: { ana: { user: 'ana@example.com', role: 'debug' } } }) },
  'tighter-settings': { change: ana({ podSecurity: 'restricted', allowedImages: ['docker.io/library/*'] }) },
  'several-at-once': {
    change: all(
      ana({ allowedEgress: { db: { cidr: '10.30.0.0/24', ports: [5432] } }, maxVolumeSize: '50Gi' }),
      shop({ objects: { flags: { apiVersion: 'v1', kind: 'ConfigMap', data: { password: 'hunter2' } } } }),
      remove(/hello/),
    ),
  },
};
