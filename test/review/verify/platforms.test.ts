import { describe, expect, test } from 'vitest';
import { explain } from '../../../src/review/explain.js';
import { guaranteesJson } from '../../../src/review/report/guarantees.js';
import { verifyLive } from '../../../src/review/verify/live.js';
import { configOf, render, runOf } from '../../support/config.js';
import { block } from '../support/hand-edits.js';
import { outputOf, verifiedOutput } from '../support/rendered.js';

const BOTH = ['IPv4', 'IPv6'];
const runs = {
  plain: runOf(),
  cloud: runOf({ account: 'deploy' }),
  sealed: runOf({ account: 'deploy', network: { allow: ['git.example.com'] } }),
};

const synthesized = (main, ana = {}) =>
  render(configOf({ main: { networkPolicy: 'enforced', ...main }, ana: { accounts: { deploy: {} }, ...ana }, runs }));

describe.each([undefined, 'eks', 'gke', 'aks', 'openshift', 'k3s'])('on the platform %s', (platform) => {
  const cases = [undefined, ['IPv6'], BOTH].flatMap((ipFamilies) => {
    // An IPv6 address is refused where neither the config nor the platform states the families.
    const withIpv6 = ipFamilies !== undefined || platform !== undefined;
    const servers = withIpv6 ? ['10.96.0.10/32', 'fd00::10/128'] : ['10.96.0.10/32'];
    return ['any', 'cluster', servers].map((dns) => ({ ipFamilies, dns, withIpv6 }));
  });
  test.each(cases)('the guarantees hold with $ipFamilies and dns $dns', async ({ ipFamilies, dns, withIpv6 }) => {
    const db6 = withIpv6 ? { db6: { cidr: 'fd00:2::/64' } } : {};
    const allowedEgress = { db: { cidr: '10.2.0.0/24', ports: [5432] }, ...db6 };
    const { broken, exceptions } = verifiedOutput(await synthesized({ platform, ipFamilies }, { dns, allowedEgress }));
    expect(broken).toEqual([]);
    expect(exceptions.filter(({ setting }) => setting === 'deniedEgress')).toEqual([]);
  });
});

test('a family that the cluster lacks need not be denied', async () => {
  const deniedEgress = [
    '169.254.0.0/16',
    '100.64.0.0/10',
    '10.0.0.0/8',
    '172.16.0.0/12',
    '192.168.0.0/16',
    '34.118.224.0/20',
    '192.0.0.0/24',
    '198.18.0.0/15',
    '240.0.0.0/4',
  ];
  const rendered = await synthesized({ platform: 'k3s' }, { dns: 'cluster', deniedEgress });
  expect(verifiedOutput(rendered)).toMatchObject({ broken: [], exceptions: [] });
});

test.each([
  [
    'eks',
    [
      'metadata workloadIdentity.pod-identity: tasks with an account reach 169.254.170.23 on TCP 80',
      'limited-pods workloadIdentity.pod-identity: limited tasks with an account also reach 169.254.170.23 on TCP 80',
    ],
  ],
  ['aks', [expect.stringMatching(/^metadata clusterDns.nodeCaches: .* 169.254.10.10\/31 on TCP\/UDP 53/)]],
  ['openshift', [expect.stringMatching(/^named-traffic clusterDns: .* in namespace openshift-dns on TCP\/UDP 5353$/)]],
])('what %s opens is a named exception', async (platform, lines) => {
  const { exceptions } = verifiedOutput(await synthesized({ platform }, { dns: 'cluster' }));
  expect(exceptions.map(({ guarantee, setting, summary }) => `${guarantee} ${setting}: ${summary}`)).toEqual(lines);
});

const policy = (name, change) => (object) => object.metadata.name === `paddock-${name}` && change(object.spec, object);
const labelled = (kind, name) => (object) =>
  object.kind === kind &&
  object.metadata.name.startsWith(name) &&
  (object.spec.template.metadata.labels['paddock.dev/account'] = 'deploy');
const appended = (setting, rule) =>
  policy('egress', ({ egress }, { metadata }) => {
    egress.push(rule);
    metadata.annotations['paddock.dev/rules'] += `,${setting}`;
  });
const ENDPOINT = { to: [block('169.254.169.252/32')], ports: [{ port: 988 }] };

// The rules of the egress policy are the namespace, the DNS pods, the caches and the internet.
test.each([
  ['identity for every pod', policy('identity', (spec) => (spec.podSelector = {})), 'metadata'],
  [
    'another address as identity',
    policy('identity', ({ egress }) => egress[0].to.push(block('10.0.0.1/32'))),
    'metadata',
  ],
  ['another port as identity', policy('identity', ({ egress }) => delete egress[0].ports), 'metadata'],
  ['identity in the egress policy', appended('workloadIdentity:metadata-server', ENDPOINT), 'metadata'],
  ['the label on a task without an account', labelled('Job', 'plain'), 'metadata'],
  ['the label on a proxy', labelled('Deployment', 'proxy'), 'metadata'],
  ['other pods as DNS', policy('egress', ({ egress }) => delete egress[1].to[0].podSelector), 'named-traffic'],
  ['another port as DNS', policy('egress', ({ egress }) => egress[1].ports.push({ port: 5353 })), 'named-traffic'],
  ['another address as a cache', policy('egress', ({ egress }) => egress[2].to.push(block('10.0.0.1/32'))), 'metadata'],
  [
    'metadata as the internet',
    policy('egress', ({ egress }) => egress[3].to.push(block('169.254.0.0/16'))),
    'metadata',
  ],
  [
    "the cluster's own range as the internet",
    policy('egress', ({ egress }) => egress[3].to.push(block('34.118.224.0/20'))),
    'named-traffic',
  ],
  ['the other family as the internet', appended('internet', { to: [block('2000::/3')] }), 'named-traffic'],
  [
    'one port as the internet',
    appended('internet', { to: [block('10.0.0.1/32')], ports: [{ port: 22 }] }),
    'named-traffic',
  ],
])('a hand edit cannot pass off %s', async (_name, change, guarantee) => {
  const { broken } = verifiedOutput(await synthesized({ platform: 'gke' }, { dns: 'cluster' }), change);
  expect(broken.map((each) => each.guarantee)).toContain(guarantee);
});

test('on a cluster, the identity policy holds only with its selector', async () => {
  const rendered = await synthesized({ platform: 'eks', ipFamilies: BOTH });
  const live = () => guaranteesJson(verifyLive(outputOf(rendered), structuredClone(rendered.objects))).broken;
  expect(live()).toEqual([]);
  rendered.find('NetworkPolicy', 'paddock-identity').spec.podSelector = {};
  expect(live().map(({ guarantee }) => guarantee)).toContain('metadata');
});

test('explain knows the identity endpoint, and what the internet leaves out', async () => {
  const output = outputOf(await synthesized({ platform: 'eks', ipFamilies: BOTH }, { dns: 'cluster' }));
  const ask = (run, destination) => {
    const { allowed, reasons } = explain(output, { source: `ana/${run}/go`, destination, port: '80' });
    return [allowed, ...reasons.flatMap(({ setting }) => setting ?? [])];
  };
  expect(ask('cloud', '169.254.170.23')).toEqual([true, 'workloadIdentity.pod-identity']);
  expect(ask('sealed', 'fd00:ec2::23')).toEqual([true, 'workloadIdentity.pod-identity-ipv6']);
  expect(ask('plain', '169.254.170.23')).toEqual([false, 'deniedEgress']);
});
