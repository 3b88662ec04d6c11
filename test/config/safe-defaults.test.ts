// What the smallest config gets, and what it takes to open more. Addresses are checked by reading the policies.
import { describe, expect, test } from 'vitest';
import { cidrOf, contains } from '../../src/core/cidr.js';
import { configOf, load, problemsOf, render, runOf } from '../support/config.js';

const METADATA = ['169.254.169.254', '168.63.129.16', '100.100.100.200', '192.0.0.192'];
const METADATA_V6 = ['fe80::1', 'fd00:ec2::254', 'fd00:ec2::23', 'fd20:ce::254'];
const BORROWED = ['34.118.224.0', '34.118.239.255', '192.0.0.8', '198.18.0.0', '198.19.255.255', '240.0.0.0'];
const PUBLIC = ['1.1.1.1', '34.118.223.255', '34.118.240.0', '168.63.129.17', '192.0.1.0', '198.20.0.0'];
const LISTED = { job: runOf({ network: { allow: ['example.com'] } }) };

const holds = (range, address) => contains(cidrOf(range), cidrOf(`${address}/${address.includes(':') ? 128 : 32}`));

/** Those of the addresses that the egress policies have a block for, and those that Squid does not deny. */
async function reachable(addresses, { main = {}, ana = {} } = {}) {
  const { all, find } = await render(configOf({ main, ana, runs: LISTED }));
  const blocks = all('NetworkPolicy').flatMap(({ spec }) =>
    (spec.egress ?? []).flatMap(({ to = [] }) => to.flatMap(({ ipBlock }) => ipBlock ?? [])),
  );
  const denied = [...find('ConfigMap', 'proxy-.*').data['squid.conf'].matchAll(/^acl denied dst (.*)$/gm)];
  return {
    policies: addresses.filter((each) =>
      blocks.some(({ cidr, except = [] }) => holds(cidr, each) && !except.some((hole) => holds(hole, each))),
    ),
    squid: addresses.filter((each) => !denied.some(([, range]) => holds(range, each))),
  };
}

const both = (addresses) => ({ policies: addresses, squid: addresses });

test('the smallest config has the gate, the canary, DNS in the cluster alone, and no except or IPv6', async () => {
  const { find, all } = await render(configOf({ runs: { job: runOf() } }));
  const { initContainers } = find('Job').spec.template.spec;
  const { egress } = find('NetworkPolicy', 'paddock-egress').spec;

  expect(initContainers[0]).toMatchObject({ name: 'gate', command: expect.arrayContaining(['--dns']) });
  expect(initContainers.find(({ name }) => name === 'step-1').securityContext.allowPrivilegeEscalation).toBe(false);
  expect(find('Deployment', 'paddock-canary')).toBeDefined();
  expect(egress.filter(({ to }) => !to)).toEqual([]);
  expect(JSON.stringify(all('NetworkPolicy'))).not.toMatch(/except|::/);
});

test('unenforced is the way out', async () => {
  const { find } = await render(configOf({ main: { networkPolicy: 'unenforced' }, runs: { job: runOf() } }));
  expect(find('Job').spec.template.spec.initContainers.map(({ name }) => name)).not.toContain('gate');
  expect(find('Deployment', 'paddock-canary')).toBeUndefined();
});

test('policyForm: hammerkit outranks a platform, and refuses ipFamilies', async () => {
  const { find } = await render(configOf({ main: { policyForm: 'hammerkit', platform: 'k3s' } }));
  expect(JSON.stringify(find('NetworkPolicy', 'paddock-egress'))).toContain('::/0');
  expect(problemsOf(configOf({ main: { policyForm: 'hammerkit', ipFamilies: ['IPv4'] } }))).toEqual([
    expect.stringMatching(/ipFamilies: has no effect under policyForm: hammerkit/),
  ]);
});

test('an IPv6 exception is refused where only the default would close it', () => {
  expect(problemsOf(configOf({ ana: { allowedEgress: ['fd00:1::/64'] } }))).toEqual([
    expect.stringContaining('write ipFamilies: [IPv4, IPv6]'),
  ]);
});

describe('denied ranges', () => {
  test('hold the addresses of clouds and clusters that look public', async () => {
    expect(await reachable([...METADATA, ...BORROWED, ...PUBLIC])).toEqual(both(PUBLIC));
  });

  test.each([[[]], [['10.0.0.0/8']], [['169.254.0.0/24']]])('of %j open no metadata address', async (deniedEgress) => {
    const settings = { main: { ipFamilies: ['IPv4', 'IPv6'] }, ana: { deniedEgress } };
    expect(await reachable([...METADATA, ...METADATA_V6, '172.16.0.1'], settings)).toEqual(both(['172.16.0.1']));
  });

  test("open no link-local address in a hammerkit server's form either", async () => {
    const settings = { main: { policyForm: 'hammerkit' }, ana: { deniedEgress: [] } };
    expect(await reachable(['169.254.169.254', ...METADATA_V6], settings)).toEqual(both([]));
  });

  test('give way to allowedEgress', async () => {
    const ana = { allowedEgress: { wire: { cidr: '168.63.129.16/32', ports: [80] } } };
    expect((await reachable(METADATA, { ana })).policies).toEqual(['168.63.129.16']);
  });

  test('add up over the defaults, profiles and the caller', async () => {
    const main = {
      defaults: { extraDeniedEgress: ['1.0.0.0/8'] },
      profiles: { ci: { extraDeniedEgress: ['2.0.0.0/8'] }, none: { extraDeniedEgress: [] } },
    };
    const ana = { profiles: ['ci', 'none'], extraDeniedEgress: ['3.0.0.0/8'] };
    expect(await reachable(['1.0.0.1', '2.0.0.1', '3.0.0.1', '4.0.0.1'], { main, ana })).toEqual(both(['4.0.0.1']));
    expect(load(configOf({ main, ana })).warnings).toEqual([]);
  });
});

describe('the canary', () => {
  const problems = (rule, main = {}, ana = {}) => problemsOf(configOf({ main, ana: { allowedEgress: rule, ...ana } }));

  test.each([
    [{ pods: { cidr: '10.20.0.0/24', ports: [61837] } }],
    [{ pods: { cidr: '10.20.0.0/24', ports: [80, '1024-65535'] } }],
    [{ pods: { cidr: '10.128.0.0/14' } }],
    [{ pods: { cidr: '10.244.3.0/24' } }],
    [{ pods: { cidr: '0.0.0.0/0' } }],
    [{ pods: { cidr: '203.0.113.0/25' } }, { clusterRanges: ['203.0.113.0/24'] }],
    [{ pods: { cidr: 'fd00:10::/56' } }, { ipFamilies: ['IPv6'] }],
    [['10.0.0.0/8']],
    [['192.168.0.0/16']],
  ])('is not opened by %j', (rule, main = {}) => {
    expect(problems(rule, main)).toEqual([
      expect.stringMatching(
        /^config\/callers\/ana.yaml:\d+:\d+ allowedEgress.*would fail; name the ports .* without 61837$/,
      ),
    ]);
  });

  test.each([
    [{ pods: { cidr: '10.244.0.0/16', ports: [8080, '1024-61836', '61837/UDP'] } }],
    [{ host: { cidr: '10.244.0.9/32' } }],
    [{ public: { cidr: '8.0.0.0/8' } }],
    [['10.20.0.0/16', '192.168.1.0/24']],
    [['10.0.0.0/8'], { networkPolicy: 'unenforced' }],
    [['10.0.0.0/8'], {}, { server: { kind: 'User', name: 'robot' } }],
  ])('has nothing against %j', (rule, main = {}, ana = {}) => {
    expect(problems(rule, main, ana)).toEqual([]);
  });

  test('still answers the gates of the first release, and hides its pods of then from the new gates', async () => {
    const { find } = await render(configOf());
    const { selector, template } = find('Deployment', 'paddock-canary').spec;
    const [first, present] = ['paddock-canary', 'paddock-gate-canary'].map((name) => find('Service', name).spec);

    expect(template.spec.containers.map(({ command }) => command[3])).toEqual(['8080', '61837']);
    expect(find('NetworkPolicy', 'paddock-canary').spec.ingress).toMatchObject([
      { ports: [{ port: 8080 }, { port: 61837 }] },
    ]);
    expect([selector.matchLabels, first.selector]).toEqual(Array(2).fill({ 'paddock.dev/component': 'canary' }));
    expect(template.metadata.labels).toMatchObject(present.selector);
    expect(present.selector).not.toEqual(first.selector);
  });
});

describe.each([
  ['pull', 'a pull Secret'],
  ['db-root', 'a Secret of the shared service db'],
])('the Secret %s', (secret, purpose) => {
  const secrets = (name) => [{ secret: name, key: 'value', env: 'VALUE' }];
  const db = {
    image: 'postgres:17',
    ports: [5432],
    secrets: [...secrets('db-root'), { ...secrets('pull')[0], env: 'B' }],
  };
  const problems = (task, allowedSecrets = undefined) =>
    problemsOf(
      configOf({ ana: { imagePullSecrets: ['pull'], services: { db }, allowedSecrets }, runs: { job: runOf(task) } }),
    );
  const refused = [expect.stringContaining(`${secret} is ${purpose}, `)];

  test('is refused to a task, its service and its checkout', () => {
    expect(problems({ secrets: secrets(secret) })).toEqual(refused);
    expect(problems({ services: { own: { image: 'redis:7', secrets: secrets(secret) } } })).toEqual(refused);
    expect(problems({ checkout: { repo: 'https://git.example.com/a.git', ref: 'main', secret } })).toEqual(refused);
  });

  test('is allowed by its name, and by no pattern', () => {
    expect(problems({ secrets: secrets(secret) }, ['*', `${secret}*`])).toEqual(refused);
    expect(problems({ secrets: [...secrets(secret), { ...secrets('other')[0], env: 'B' }] }, ['*', secret])).toEqual(
      [],
    );
  });
});
