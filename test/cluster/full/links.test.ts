// Links between callers with real packets, under a real plugin or the lab's enforcer. The tests follow one another.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock as command } from '../../support/command.js';
import { container } from '../support/admission.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { apply, eventually, kubectl, list, poll } from '../support/kubectl.js';
import { connects, fetches, findings, task } from '../support/probes.js';

const paddock = new Installation('link');
const VAULT = 'link-vault';
const LISTEN = 'echo hello >/tmp/index.html; httpd -p 8081 -h /tmp; httpd -f -p 8080 -h /tmp';
/** Both plugins match this range against pods. So for a caller that has it, only the far end can refuse. */
const pods = { cidr: '10.244.0.0/16', ports: [8080, 8081] };
const only = (name) => ({ 'link.dev/id': name });

const CALLERS = {
  payments: {
    allowedIngress: {
      search: { caller: 'search', podLabels: only('web'), ports: [8080] },
      shop: { caller: 'shop', ports: [8080] },
    },
    allowedEgress: { pods },
  },
  search: {
    allowedEgress: {
      payments: { caller: 'payments', podLabels: only('api'), ports: [8080] },
      vault: { namespace: VAULT, podLabels: { app: 'vault' }, ports: [8080] },
    },
  },
  shop: { allowedEgress: { payments: { caller: 'payments', ports: [8080] }, pods } },
  mail: { allowedEgress: { pods } },
};
const TASKS = {
  payments: { api: task(LISTEN), admin: task(LISTEN), sealed: task(LISTEN, { network: 'none' }) },
  search: { web: task(LISTEN), batch: task(LISTEN) },
  shop: { web: task(LISTEN), sealed: task(LISTEN, { network: 'none' }) },
  mail: { web: task(LISTEN) },
};

/** By `caller/task`, or by `vault/NAME`. */
const running = {};

async function start(title, namespace, selector, container) {
  const pod = await eventually(async () => {
    const [found] = await poll(namespace, 'pods', selector);
    const statuses = [...(found?.status.initContainerStatuses ?? []), ...(found?.status.containerStatuses ?? [])];
    expect(statuses.find(({ name }) => name === container)?.state.running, title).toBeDefined();
    return found;
  });
  running[title] = { address: pod.status.podIP, exec: ['exec', '-n', namespace, pod.metadata.name, '-c', container] };
  // So that a closed port is never a server that is not up.
  await eventually(() => expect(probe(title, '127.0.0.1', 8080)).toBe('open'));
}

function probe(from, address, port) {
  return findings(kubectl([...running[from].exec, '--', 'sh', '-c', connects('it', address, port)])).it;
}

/** Those of the calls that get through. Each is `FROM TO PORT`. */
const passing = (...calls) =>
  calls.filter((call) => {
    const [from, to, port] = call.split(' ');
    return probe(from, running[to].address, port) === 'open';
  });

beforeAll(async () => {
  const outsider = (name) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: VAULT, labels: { app: name } },
    spec: { terminationGracePeriodSeconds: 0, containers: [{ name, image: BUSYBOX, command: ['sh', '-c', LISTEN] }] },
  });
  apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: VAULT } });
  await eventually(() => apply(outsider('vault'), outsider('other')));

  const files = Object.entries(CALLERS).flatMap(([name, settings]) => [
    [`config/callers/${name}.yaml`, { subject: name, ...settings }],
    [`config/runs/${name}/up.yaml`, { tasks: TASKS[name] }],
  ]);
  paddock
    .configure({ defaults: { maxRunningTasks: 8 } })
    .push(Object.fromEntries(files))
    .bootstrap();
  for (const [caller, tasks] of Object.entries(TASKS)) {
    for (const name of Object.keys(tasks))
      await start(`${caller}/${name}`, paddock.namespaceOf(caller), `link.dev/id=${name}`, 'step-1');
  }
  for (const name of ['vault', 'other']) await start(`vault/${name}`, VAULT, `app=${name}`, name);
});

afterAll(() => {
  kubectl(['delete', 'namespace', VAULT, '--wait=false']);
  paddock.remove();
});

test('a link opens its port, and no other', async () => {
  const linked = ['search/web payments/api 8080', 'shop/web payments/api 8080', 'shop/web payments/admin 8080'];
  await eventually(() => expect(passing(...linked)).toEqual(linked), 60);
  expect(passing('payments/admin payments/api 8081')).toHaveLength(1);
  expect(passing('search/web payments/api 8081', 'shop/web payments/api 8081')).toEqual([]);
});

test("a link holds through a Service's name, by the port of the pod", async () => {
  const payments = paddock.namespaceOf('payments');
  const ports = [
    { name: 'linked', port: 80, targetPort: 8080 },
    { name: 'other', port: 8080, targetPort: 8081 },
  ];
  const metadata = { name: 'api', namespace: payments };
  apply({
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { selector: only('api'), publishNotReadyAddresses: true, ports },
  });
  const host = `api.${payments}.svc.cluster.local`;
  await eventually(
    () => expect([probe('search/web', host, 80), probe('payments/admin', host, 8080)]).toEqual(['open', 'open']),
    60,
  );
  expect([probe('search/web', host, 8080), probe('mail/web', host, 80)]).toEqual(['closed', 'closed']);
});

test('a link joins only its two callers, and in one direction', () => {
  expect(
    passing(
      'mail/web payments/api 8080',
      'payments/api search/web 8080',
      'payments/api shop/web 8080',
      'shop/web search/web 8080',
      'search/web mail/web 8080',
    ),
  ).toEqual([]);
  // The range does let these callers send.
  expect(passing('mail/web vault/other 8080', 'payments/api vault/other 8080')).toHaveLength(2);
});

test('podLabels narrows either half', () => {
  expect(passing('search/batch payments/api 8080', 'search/web payments/admin 8080')).toEqual([]);
});

test('allowedEgress opens the labelled pods of a namespace, on its port', () => {
  const calls = ['search/web vault/vault 8080', 'search/web vault/vault 8081', 'search/web vault/other 8080'];
  expect(passing(...calls)).toEqual(['search/web vault/vault 8080']);
});

test('a limited task neither calls nor is called through a link, and neither does its proxy', async () => {
  expect(passing('shop/sealed payments/api 8080', 'shop/web payments/sealed 8080')).toEqual([]);

  const hosts = { linked: running['payments/api'].address, unfenced: running['vault/other'].address };
  const cmds = Object.entries(hosts).map(([name, address]) => fetches(name, `http://${address}:8080`));
  const network = { allow: Object.values(hosts).map((address) => `${address}:8080`) };
  paddock.push({ 'config/runs/shop/proxied.yaml': { tasks: { get: task(cmds.join('\n'), { network }) } } });
  const { logs } = await paddock.ended(paddock.namespaceOf('shop'), 'proxied', 'get');
  // Squid itself allows both addresses. It answers 503 where the plugin rejects its packets, and nothing where it drops them.
  expect(findings(logs['step-1'])).toEqual({ unfenced: '200', linked: expect.stringMatching(/^(503)?$/) });
});

test('status lists the links and finds their policies as git has them, and so does verify --live', async () => {
  await paddock.synced();
  const status = JSON.parse((await command(paddock, ['status', 'payments', '--format', 'json'])).stdout);
  expect(status.blockers.filter(({ code }) => code.startsWith('fence-'))).toEqual([]);
  expect(status).toMatchObject({
    strayPolicies: [],
    links: ['search', 'shop'].map((from) => ({ from, to: 'payments', ports: ['8080'] })),
  });
  expect((await command(paddock, ['status', 'search'])).stdout).toMatch(
    /^LINK FROM +TO +PORTS\nsearch +payments +8080$/m,
  );

  const { broken, exceptions } = JSON.parse((await command(paddock, ['verify', '--live', '--format', 'json'])).stdout);
  expect(broken.filter(({ guarantee }) => guarantee !== 'rights')).toEqual([]);
  expect(exceptions.filter(({ guarantee }) => guarantee === 'callers-apart')).toHaveLength(4);
});

test('a caller that leaves git keeps its fence, and its links close at both ends', async () => {
  // As a pod that outlives its caller's runs.
  const payments = paddock.namespaceOf('payments');
  apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'stays', namespace: payments, labels: { run: 'stays' } },
    spec: { containers: [container(BUSYBOX, { name: 'stays', command: ['sh', '-c', LISTEN] })] },
  });
  await start('payments/stays', payments, 'run=stays', 'stays');
  await eventually(() => expect(passing('shop/web payments/stays 8080')).toHaveLength(1), 60);

  expect(paddock.paddock('caller', 'remove', 'payments').status).toBe(0);
  paddock.push();
  const policiesOf = (caller) =>
    list(paddock.namespaceOf(caller), 'networkpolicies').map(({ metadata }) => metadata.name);
  await eventually(() =>
    expect(['payments', 'search', 'shop'].flatMap(policiesOf).filter((name) => name.includes('links'))).toEqual([]),
  );
  expect(policiesOf('payments')).toContain('link-ingress');
  await eventually(() => expect(passing('shop/web payments/stays 8080')).toEqual([]), 60);
  expect(probe('payments/stays', '127.0.0.1', 8080)).toBe('open');
});
