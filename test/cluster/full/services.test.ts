// A real Redis that tasks share, in a pool with a podPatch. The tests follow one another.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { blocks } from '../../docs/pages.js';
import { start } from '../../support/command.js';
import { BUSYBOX, Installation, PRIVATE_HOST, PUBLIC_HOST } from '../support/installation.js';
import { eventually, get, kubectl, list } from '../support/kubectl.js';
import { NO_PASSES, statusOf } from '../support/operate.js';
import { connects, fetches, findings, task } from '../support/probes.js';
import { passOfCronJob } from '../support/pruner-job.js';

const lab = new Installation('share');
const ana = lab.namespaceOf('ana');
const REDIS = 'lab.test/redis:1';

const db = (more = {}) => ({
  image: REDIS,
  // It is slow to start, and also listens on a port that it does not declare.
  cmd: 'httpd -p 8080; sleep 5; exec redis-server --dir /data --appendonly yes --protected-mode no',
  ports: [6379],
  network: 'none',
  keep: [{ path: '/data' }],
  ...more,
});
const web = { image: BUSYBOX, cmd: 'httpd -p 8080; trap exit TERM; sleep 3000 & wait', ports: [8080] };
const redis = (command, more = {}) => task(`redis-cli -h $DB_HOST ${command}`, { image: REDIS, uses: ['db'], ...more });

const podPatch = [
  ['/hostAliases', [{ ip: PUBLIC_HOST, hostnames: ['patched.test'] }]],
  ['/volumes/-', { name: 'ca', configMap: { name: 'ca' } }],
  ['/containers/*/volumeMounts/-', { name: 'ca', mountPath: '/etc/ca' }],
  ['/containers/*/env/-', { name: 'SSL_CERT_FILE', value: '/etc/ca/bundle' }],
].map(([path, value]) => ({ op: 'add', path, value }));
const SHOWS_PATCH = 'echo bundle=$(cat $SSL_CERT_FILE); echo alias=$(awk "/patched.test/ { print \\$1 }" /etc/hosts)';

const configure = (services) =>
  lab.configure({
    pruner: { ...NO_PASSES, grace: '0s' },
    pools: { default: { podPatch } },
    callers: {
      ana: {
        subject: 'ana',
        podSecurity: 'restricted',
        maxRunningTasks: 4,
        services,
        objects: { ca: { apiVersion: 'v1', kind: 'ConfigMap', data: { bundle: 'of ${{ caller.name }}' } } },
      },
    },
  });

async function printed(run, name) {
  const { succeeded, logs } = await lab.ended(ana, run, name);
  expect(succeeded, JSON.stringify(logs)).toBe(true);
  return logs['step-1'];
}

/** The pod of a service once it is ready, and a way to run a shell line in it. */
function ready(name, formerUid = undefined) {
  return eventually(() => {
    const [{ metadata, status }, ...others] = list(ana, 'pods', `share.dev/service=${name}`);
    expect([others, status.containerStatuses[0].ready, metadata.uid === formerUid]).toEqual([[], true, false]);
    const run = (line) => kubectl(['exec', '-n', ana, metadata.name, '-c', `service-${name}`, '--', 'sh', '-c', line]);
    return { uid: metadata.uid, address: status.podIP, run };
  });
}

beforeAll(() => {
  const tasks = { write: redis('set answer 42'), read: redis('get answer', { needs: ['write'], network: 'none' }) };
  configure({ db: db(), web }).push({ 'config/runs/ana/share.yaml': { tasks } }).bootstrap();
});
afterAll(() => lab.remove());

test('a task that arrives with its service waits for it, and one without a network reads what it wrote', async () => {
  expect([await printed('share', 'write'), await printed('share', 'read')]).toEqual(['OK\n', '42\n']);
});

test('only the tasks that name a service reach it, only on its ports, and a limited one gains nothing else', async () => {
  const pods = { db: await ready('db'), web: await ready('web') };
  expect(pods.db.run(connects('own', pods.db.address, 8080))).toBe('own=open\n');
  const probes = [
    connects('db', pods.db.address, 6379),
    connects('db-service', list(ana, 'services', 'share.dev/service=db')[0].spec.clusterIP, 6379),
    connects('db-other-port', pods.db.address, 8080),
    connects('web', pods.web.address, 8080),
    connects('public', PUBLIC_HOST, 80),
    connects('dns', '10.96.0.10', 53),
  ];
  const tasks = {
    both: task(probes.join('\n'), { uses: ['db', 'web'] }),
    neither: task(probes.join('\n')),
    listed: task([...probes, fetches('proxy', 'http://public.test')].join('\n'), {
      uses: ['db'],
      network: { allow: ['public.test'] },
    }),
    patched: task(SHOWS_PATCH),
  };
  lab.push({ 'config/runs/ana/probe.yaml': { tasks } });

  const reached = async (name) => {
    const found = Object.entries(findings(await printed('probe', name)));
    expect(found.length).toBeGreaterThanOrEqual(probes.length);
    return found.flatMap(([target, result]) => (result === 'open' || result === '200' ? target : []));
  };
  expect(await reached('both')).toEqual(['db', 'db-service', 'web', 'public', 'dns']);
  expect(await reached('neither')).toEqual(['public', 'dns']);
  expect(await reached('listed')).toEqual(['db', 'db-service', 'proxy']);
});

test('each service has a network of its own', async () => {
  const [closed, open] = [await ready('db'), await ready('web')];
  const outside = `${connects('public', PUBLIC_HOST, 80)}\n${connects('private', PRIVATE_HOST, 80)}`;
  expect(findings(closed.run(`${outside}\n${connects('web', open.address, 8080)}`))).toEqual({
    public: 'closed',
    private: 'closed',
    web: 'closed',
  });
  expect(findings(open.run(`${outside}\n${connects('db', closed.address, 6379)}`))).toEqual({
    public: 'open',
    private: 'closed',
    db: 'closed',
  });
});

test("a pool's podPatch reaches tasks and services", async () => {
  const patched = { bundle: 'of ana', alias: PUBLIC_HOST };
  expect(findings(await printed('probe', 'patched'))).toEqual(patched);
  expect(findings((await ready('db')).run(SHOWS_PATCH))).toEqual(patched);
});

test('status shows the services as ready, and no blocker', async () => {
  const services = ['db', 'web'].map((name) => ({ name, state: 'ready' }));
  await eventually(async () =>
    expect(await statusOf(lab)).toMatchObject({ services, blockers: [], strayPolicies: [] }),
  );
});

test('the data outlives an edit of the service', async () => {
  const { uid } = await ready('db');
  configure({ db: db({ env: { EDITED: 'yes' } }), web }).push();
  expect((await ready('db', uid)).run('echo $EDITED; redis-cli get answer')).toBe('yes\n42\n');
});

test('services that leave git are cleared away, but not their data, which is there when one returns', async () => {
  await configure(undefined).push({ 'config/runs/ana': null }).synced();
  const [{ metadata }] = list(ana, 'pvc', 'share.dev/service');
  // As an earlier release left a claim whose keep time is over.
  const marks = [
    'keep-for=0s',
    `unwanted-since=${metadata.creationTimestamp}`,
    `expires=${metadata.creationTimestamp}`,
  ];
  kubectl(['annotate', 'pvc', metadata.name, '-n', ana, '--overwrite', ...marks.map((mark) => `share.dev/${mark}`)]);
  await eventually(async () => {
    await passOfCronJob('share');
    expect(list(ana, 'deployments,services,networkpolicies', 'share.dev/service')).toEqual([]);
  });
  await eventually(() => expect(list(ana, 'pods', 'share.dev/service')).toEqual([]));
  expect(get(ana, 'pvc', metadata.name).metadata.annotations).not.toHaveProperty(['share.dev/expires']);
  const claim = `-n ${ana} persistentvolumeclaims/${metadata.name}`;
  expect((await statusOf(lab)).leftBehind).toMatchObject([
    {
      caller: 'ana',
      service: 'db',
      next: `kubectl annotate ${claim} share.dev/allow-deletion=true && kubectl delete ${claim}`,
    },
  ]);

  configure({ db: db() }).push();
  expect((await ready('db')).run('redis-cli get answer')).toBe('42\n');
});

test("the manual's steps take the data along to a new name", async () => {
  // The checkout is ahead of git here, and status must not offer a claim that is in use.
  configure(undefined).write({ 'config/runs/ana': null }).synth();
  expect((await statusOf(lab)).leftBehind).toEqual([]);
  lab.push();
  const OLD = await eventually(async () => (await statusOf(lab)).leftBehind[0].name);

  configure({ store: db() }).synth();
  const [NEW] = /keep--store-[\w-]+/.exec(lab.paddock('diff', '--base', 'HEAD').stdout);
  const script = blocks('docs/how-to/share-a-database.md', 'sh')
    .find((code) => code.includes('claimRef'))
    .replace('paddock.dev/', 'share.dev/');
  const variables = { NAMESPACE: ana, SERVICE: 'db', OLD, NEW };
  expect(await start(lab.root, ['sh', '-c', script], variables).ended).toMatchObject({ status: 0 });

  lab.push();
  expect((await ready('store')).run('redis-cli get answer')).toBe('42\n');
  expect((await statusOf(lab)).leftBehind).toEqual([]);
});
