import { describe, expect, test } from 'vitest';
import { problemsOf, render, runOf } from '../support/config.js';
import { link, namespaceOf, teams } from '../support/links.js';

const { payments, search } = link();
const OPEN = { matchExpressions: [{ key: 'paddock.dev/network', operator: 'DoesNotExist' }] };
const named = (name) => ({ matchLabels: { 'kubernetes.io/metadata.name': name } });
const problems = (...settings) => problemsOf(teams(...settings)).map((line) => line.replace(/:\d+:\d+/, ''));

test('a link is one policy at each end, for open pods only, that goes when its caller does', async () => {
  const { find } = await render(teams(link({ podLabels: { app: 'web' } }, {})));
  const ports = [{ port: 8080, protocol: 'TCP' }];
  const [into, out] = ['in', 'out'].map((way) => find('NetworkPolicy', `paddock-links-${way}`));
  expect([into, out].map(({ metadata }) => [metadata.namespace, metadata.annotations])).toEqual([
    [namespaceOf('payments'), { 'paddock.dev/rules': 'allowedIngress:search' }],
    [namespaceOf('search'), { 'paddock.dev/rules': 'allowedEgress:payments' }],
  ]);
  const from = [
    { namespaceSelector: named(namespaceOf('search')), podSelector: { ...OPEN, matchLabels: { app: 'web' } } },
  ];
  expect(into.spec).toEqual({ podSelector: OPEN, policyTypes: ['Ingress'], ingress: [{ from, ports }] });
  const to = [{ namespaceSelector: named(namespaceOf('payments')), podSelector: OPEN }];
  expect(out.spec).toEqual({ podSelector: OPEN, policyTypes: ['Egress'], egress: [{ to, ports }] });
});

test('a link and a namespace change no proxy, no task and no other policy', async () => {
  const run = { 'config/runs/search/get.yaml': runOf({ network: { allow: ['example.com'] } }) };
  const allowedEgress = { ...search.allowedEgress, vault: { namespace: 'vault', podLabels: { app: 'vault' } } };
  const [before, after] = await Promise.all(
    [{}, { payments, search: { allowedEgress } }].map((callers) => render({ ...teams(callers), ...run })),
  );
  const known = new Set(before.objects.map((object) => JSON.stringify(object)));
  const changed = after.objects.filter((object) => object.kind !== 'Namespace' && !known.has(JSON.stringify(object)));
  expect(changed.map(({ metadata }) => metadata.name).sort()).toEqual([
    'paddock-egress',
    'paddock-links-in',
    'paddock-links-out',
  ]);
  expect(changed.find(({ metadata }) => metadata.name === 'paddock-egress').spec.egress.at(-1)).toEqual({
    to: [{ namespaceSelector: named('vault'), podSelector: { matchLabels: { app: 'vault' } } }],
  });
});

test('half a link is an error that names the other file, and what to add there', () => {
  expect(problems({ payments })).toEqual([
    'config/callers/payments.yaml allowedIngress.search.caller: this is half a link; add "payments: { caller: payments, ports: [8080] }" to the allowedEgress of search in config/callers/search.yaml, or remove this entry',
  ]);
  expect(problems({ search })).toEqual([
    'config/callers/search.yaml allowedEgress.payments.caller: this is half a link; add "search: { caller: search, ports: [8080] }" to the allowedIngress of payments in config/callers/payments.yaml, or remove this entry',
  ]);
});

test('a half in the same direction, or for a third caller, completes no link', () => {
  const back = { allowedIngress: { payments: { caller: 'payments', ports: [8080] } } };
  expect(problems({ payments, search: back })).toHaveLength(2);
  expect(problems({ payments, mail: search })).toHaveLength(2);
});

test.each([
  [
    [8080, 9090],
    [8080],
    /^config\/callers\/payments.yaml .*ports: the allowedEgress of search in .*search.yaml lacks 9090/,
  ],
  [[8080], ['8080-8081'], /^config\/callers\/search.yaml .*in .*payments.yaml lacks 8080-8081 for search/],
  [[53, '53/UDP'], [53], /lacks 53\/UDP for payments/],
])('the ports %j and %j are half a link', (into, out, message) => {
  expect(problems(link({ ports: into }, { ports: out }))).toEqual([expect.stringMatching(message)]);
});

test('the ports of a link may be written in other ways, and in several entries', () => {
  const more = { caller: 'search', podLabels: { app: 'admin' }, ports: [8082, 8081] };
  const callers = link({}, { ports: ['8080-8082'] });
  expect(problems({ ...callers, payments: { allowedIngress: { ...payments.allowedIngress, more } } })).toEqual([]);
});

test('a half may be inherited, and its problem is then shown where it is written', () => {
  const main = { defaults: search };
  const alone = { payments: { ...payments, allowedEgress: { payments: null } } };
  expect(problems({ ...alone, mail: { allowedEgress: { payments: null } } }, main)).toEqual([]);
  expect(problems(alone, main)).toEqual([
    expect.stringMatching(/^config\/paddock.yaml defaults.allowedEgress.payments.caller: .*"mail: { caller: mail/),
  ]);
});

test("a caller with a problem of its own does not make the other's half an error", () => {
  expect(problems({ payments: { ...payments, dns: 'some' }, search })).toEqual([expect.stringContaining(' dns')]);
});

describe.each(['allowedIngress', 'allowedEgress'])('%s', (setting) => {
  test.each([
    [{ caller: 'payments' }, 'x.ports: is missing'],
    [{ caller: 'paymnts', ports: [1] }, 'no caller is named paymnts; did you mean payments?'],
    [{ caller: 'search', ports: [1] }, 'search needs no link to itself'],
    [{ caller: 'payments', namespace: 'a', ports: [1] }, 'x.caller: cannot be used with namespace'],
    [{ caller: 'payments', ports: [1], podLabels: {} }, 'x.podLabels: is empty'],
    [{ caller: 'payments', ports: [1], podLabels: { 'paddock.dev/network': 'proxy' } }, 'would select no pod'],
    [{ caller: 'payments', ports: [1], podLabels: { 'paddock.dev/service': 'db' } }, 'would select no pod'],
    [
      { namespace: 'payments' },
      `payments is the name of a caller, whose namespace is ${namespaceOf('payments')}; write caller: payments`,
    ],
    [{ namespace: namespaceOf('payments') }, 'is the namespace of the caller payments, which only a link can join'],
  ])('refuses %j', (x, message) => {
    expect(problems({ search: { [setting]: { x } } })).toEqual([expect.stringContaining(message)]);
  });

  test("refuses a caller's namespace that is pinned, and one that is written on both sides", () => {
    const namespace = 'paddock-0123456789abcdef';
    const other = setting === 'allowedIngress' ? 'allowedEgress' : 'allowedIngress';
    const pinned = { namespace, [other]: { x: { namespace: namespaceOf('search') } } };
    expect(problems({ payments: pinned, search: { [setting]: { x: { namespace } } } })).toEqual([
      expect.stringContaining('is the namespace of the caller search'),
      expect.stringContaining('is the namespace of the caller payments'),
    ]);
  });

  test("takes a namespace that has the caller's own name, and is not its own", () => {
    expect(problems({ search: { [setting]: { x: { namespace: 'search' } } } })).toEqual([]);
  });
});

test.each([
  [{ cidr: '10.1.0.0/24', podLabels: { app: 'a' } }, 'x.podLabels: cannot narrow a range'],
  [{ cidr: '10.1.0.0/24', namespace: 'a' }, 'x.namespace: cannot be used with cidr'],
  [{ namespace: namespaceOf('search') }, 'is the namespace of search itself'],
  [{ namespace: 'paddock-system' }, "holds Paddock's canary pod"],
])('allowedEgress refuses %j', (x, message) => {
  expect(problems({ search: { allowedEgress: { x } } })).toEqual([expect.stringContaining(message)]);
});

test("a link's policy counts against the quota", () => {
  const quota = { 'count/networkpolicies.networking.k8s.io': 6 };
  const run = { 'config/runs/search/get.yaml': runOf({ network: { allow: ['example.com'] } }) };
  expect(problemsOf({ ...teams({ search: { quota } }), ...run })).toEqual([]);
  expect(problemsOf({ ...teams({ payments, search: { ...search, quota } }), ...run })).toEqual([
    expect.stringContaining('needs 7 of count/networkpolicies'),
  ]);
});
