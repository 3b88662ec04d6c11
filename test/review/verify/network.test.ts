import { expect, test } from 'vitest';
import {
  add,
  block,
  extraPolicy,
  fence,
  namespaceNamed,
  NETWORK,
  own,
  PROXY,
  shared,
  squid,
} from '../support/hand-edits.js';
import { policy } from '../support/manifests.js';
import { ANA, BOB, installation } from '../support/repository.js';
import { brokenAfter, verified } from '../support/review.js';

const remove = (name) => own('NetworkPolicy', `^acme-${name}$`, () => 'remove');
const inHammerkitForm = (change) => (repo) =>
  change(repo.configure('paddock.yaml', (main) => (main.policyForm = 'hammerkit')));
const holes = (family, except) =>
  inHammerkitForm(fence('egress', (spec) => (spec.egress[2].to[family].ipBlock.except = except)));
const egress = (rule) => fence('egress', (spec) => spec.egress.push(rule));
const ingress = (rule) => fence('ingress', (spec) => spec.ingress.push(rule));
const clients = (change) => shared('NetworkPolicy', ({ spec }) => change(spec), 'proxy-docs.*-clients');
const served = (change) => shared('NetworkPolicy', ({ spec }) => change(spec), 'proxy-docs.*[0-9a-f]{10}$');

test('what synth writes keeps every guarantee, with no exception', () => {
  expect(verified(installation())).toMatchObject({ broken: [], exceptions: [] });
});

test('a witness gives the caller, the connection, the file with its line, and the rule', () => {
  const repo = installation();
  const path = ingress({ from: [namespaceNamed(BOB)], ports: [{ port: 8080 }] })(repo);
  const line = repo.read(path).split('\n').indexOf('  name: acme-ingress') - 2;
  const { status, stdout } = repo.paddock('verify', '--format', 'json');
  expect(status).toBe(1);
  expect(JSON.parse(stdout).broken).toEqual([
    {
      guarantee: 'callers-apart',
      caller: 'ana',
      witness: 'an open pod is reached by a pod of the caller bob on TCP 8080',
      place: `${path}:${line}`,
      rule: 'acme-ingress ingress[1]',
    },
  ]);
});

test.each([
  [
    'no ingress policy',
    remove('ingress'),
    /^callers-apart: an open pod is reached by a pod of the caller bob on all ports/,
  ],
  ['no egress policy', remove('egress'), /^metadata: an open pod reaches 169.254.169.254/],
  ['no backstop', remove('fail-closed'), /^limited-pods: a limited pod reaches 169.254.169.254/],
  ['no policy for proxies', remove('proxy-ingress'), /^proxies: a proxy pod is reached by all pods in every namespace/],
  ['no policies at all', add(`callers/${ANA}/network-policies.yaml`, null), /^callers-apart/],
  ['runs without their caller', add(`callers/${ANA}`, null), /^callers-apart/],
  [
    'a backstop without policyTypes',
    fence('fail-closed', (spec) => delete spec.policyTypes),
    /^limited-pods: .* reaches/,
  ],
  ['an egress policy of the wrong type', fence('egress', (spec) => (spec.policyTypes = ['Ingress'])), /^metadata/],
  [
    'a backstop for limited pods only',
    fence('fail-closed', (spec) => (spec.podSelector = { matchLabels: { [NETWORK]: 'limited' } })),
    /^callers-apart: a service is reached by a pod of the caller bob/,
  ],
  [
    'a backstop for the known values only',
    fence('fail-closed', (spec) => {
      spec.podSelector = { matchExpressions: [{ key: NETWORK, operator: 'In', values: ['limited', 'service'] }] };
    }),
    /^callers-apart: a pod with fence.example.org\/network=other/,
  ],
  [
    'a selector that a label escapes',
    fence('egress', (spec) => spec.podSelector.matchExpressions.push({ key: 'trusted', operator: 'DoesNotExist' })),
    /^metadata: an open pod with trusted=other/,
  ],
  ['an egress policy that selects limited pods', fence('egress', (spec) => (spec.podSelector = {})), /^limited-pods/],
  [
    'an ingress policy that selects proxies',
    fence('ingress', (spec) => (spec.podSelector = {})),
    /^proxies: a proxy pod is reached by all pods of the caller/,
  ],
  ['an empty to', fence('egress', (spec) => (spec.egress[0].to = [])), /^metadata: .* egress\[0\]/],
  ['an empty from', ingress({ from: [] }), /^callers-apart/],
  ['a misspelt from', ingress({ _from: [{ podSelector: {} }] }), /^callers-apart/],
  ['a harmless unknown field', fence('egress', (spec) => (spec.note = 'x')), /^delivery: .*unknown field spec.note/],
  ['a policy that the API server refuses', holes(0, ['0.0.0.0/0']), /^delivery: the API server refuses/],
  ['link-local taken from the holes', holes(0, ['10.0.0.0/8', '100.64.0.0/10']), /^metadata: .* 169.254.169.254/],
  ['half of link-local', holes(0, ['169.254.128.0/17', '100.64.0.0/10']), /^metadata: .* 169.254.0.0 /],
  ['IPv6 link-local', holes(1, ['fc00::/7']), /^metadata: .* fe80::/],
  ["AWS's IPv6 metadata address", holes(1, ['fe80::/10']), /^metadata: .* fd00:ec2::254/],
  ['an extra private range', egress({ to: [block('10.1.0.0/16')] }), /^named-traffic: .* 10.1.0.0 .*egress\[3\]/],
  [
    'one put in before the others',
    fence('egress', (spec) => spec.egress.unshift({ to: [block('10.1.0.0/16')] })),
    /^named-traffic: .* 10.1.0.0 .*egress\[0\]/,
  ],
  [
    'an extra block within the rule for the internet',
    inHammerkitForm(fence('egress', (spec) => spec.egress[2].to.push(block('10.1.0.0/16')))),
    /^named-traffic: .* 10.1.0.0 /,
  ],
  [
    'a link-local block among those of the internet',
    fence('egress', (spec) => spec.egress[2].to.push(block('169.254.0.0/17'))),
    /^metadata: .* 169.254.0.0 /,
  ],
  [
    'an IPv6 block among them, at which a plugin may drop the policy',
    fence('egress', (spec) => spec.egress[2].to.push(block('2000::/3'))),
    /^named-traffic: /,
  ],
  [
    'a DNS rule without ports',
    fence('egress', (spec) => delete spec.egress[1].ports),
    /^named-traffic: .*kube-system on all ports/,
  ],
  [
    'a DNS rule with a named port',
    fence('egress', (spec) => spec.egress[1].ports.push({ port: 'dns' })),
    /^named-traffic: .*named dns/,
  ],
  [
    'a DNS rule for any pod of kube-system',
    fence('egress', (spec) => delete spec.egress[1].to[0].podSelector),
    /^named-traffic/,
  ],
  ['port 53 anywhere, unasked', egress({ ports: [{ port: 53 }] }), /^metadata: .* on TCP 53/],
  ['egress to every namespace', egress({ to: [{ namespaceSelector: {} }] }), /^named-traffic: .*every namespace/],
  [
    'ingress from an address block',
    ingress({ from: [block('203.0.113.0/24')] }),
    /^callers-apart: .*where an ipBlock matches pods/,
  ],
  [
    'ingress by a label that callers have',
    ingress({ from: [{ namespaceSelector: { matchLabels: { 'fence.example.org/managed': 'true' } } }] }),
    /^callers-apart: .*caller bob/,
  ],
  [
    'ingress from a namespace, unasked',
    ingress({ from: [namespaceNamed('monitoring')] }),
    /^named-traffic: .*monitoring/,
  ],
  [
    'a second policy for pods that are not in git',
    extraPolicy({ podSelector: { matchLabels: { debug: 'all' } }, egress: [{}] }),
    /^metadata: an open pod with debug=all/,
  ],
  [
    'a way in to limited pods',
    extraPolicy({ podSelector: { matchLabels: { [NETWORK]: 'limited' } }, ingress: [{ from: [{ podSelector: {} }] }] }),
    /^limited-pods: .* is reached by/,
  ],
  [
    'DNS for limited pods',
    clients((spec) => spec.egress.push({ ports: [{ port: 53, protocol: 'UDP' }] })),
    /^limited-pods: .* on UDP 53/,
  ],
  [
    'clients that reach every proxy',
    clients((spec) => delete spec.egress[0].to[0].podSelector.matchLabels[PROXY]),
    /^limited-pods/,
  ],
  [
    "clients that reach other namespaces' proxies",
    clients((spec) => (spec.egress[0].to[0].namespaceSelector = {})),
    /^limited-pods/,
  ],
  [
    'a way to the proxy for every limited pod',
    clients((spec) => delete spec.podSelector.matchLabels[PROXY]),
    /^limited-pods/,
  ],
  [
    'a proxy that serves every list',
    served((spec) => delete spec.ingress[0].from[0].podSelector.matchLabels[PROXY]),
    /^proxies/,
  ],
  [
    'a proxy that serves other callers',
    served((spec) => (spec.ingress[0].from[0].namespaceSelector = {})),
    /^callers-apart/,
  ],
  [
    "a policy in a run's folder",
    add(`runs/${ANA}/docs/x.yaml`, policy(ANA, 'x', { podSelector: {}, egress: [{}] })),
    /^metadata: .*docs\/x.yaml/,
  ],
  [
    "a policy in another caller's folder",
    add(`callers/${BOB}/x.yaml`, policy(ANA, 'x', { podSelector: {}, egress: [{}] })),
    /^delivery: it is for the namespace/,
  ],
  [
    "a policy in the platform's folder",
    add('platform/x.yaml', policy(ANA, 'x', { podSelector: {}, egress: [{}] })),
    /^delivery: it is for the namespace/,
  ],
  [
    'policies with too many labels to prove',
    extraPolicy({
      podSelector: { matchLabels: Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`k${n}`, 'v'])) },
    }),
    /too many to prove/,
  ],
  [
    'a host slipped into a proxy',
    squid('acl port_8443', 'acl hosts_8443 dstdom_regex -n -i ^evil\\.test$$\nacl port_8443'),
    /^proxies: .*reaches evil.test:8443/,
  ],
  ['a pattern for any host', squid(/-i \^docs.*/, '-i .'), /^proxies: .*does not write/],
  [
    'a proxy that allows first',
    squid('http_access deny manager', 'http_access allow all\nhttp_access deny manager'),
    /^proxies: .*deny !listed/,
  ],
  ['a proxy with no last word', squid('http_access allow all', ''), /^proxies/],
  [
    'a proxy that connects to pods',
    squid('acl denied dst 10.0.0.0/8', ''),
    /^proxies: the proxy connects to a pod at 10.0.0.0/,
  ],
  [
    'a list that is not the one asked for',
    shared('ConfigMap', ({ metadata }) => (metadata.annotations['fence.example.org/allow'] += ',evil.test:80')),
    /^proxies: .*named for/,
  ],
  [
    'a proxy with another configuration',
    shared('Deployment', ({ spec }) => spec.template.spec.containers[0].command.splice(-2)),
    /^proxies: .*do not just run Squid/,
  ],
  [
    'a proxy that is an open pod',
    shared('Deployment', ({ spec }) => delete spec.template.metadata.labels[NETWORK]),
    /^proxies: .*lack the label/,
  ],
])('verify catches %s', (_name, change, witness) => {
  expect(brokenAfter(change)).toContainEqual(expect.stringMatching(witness));
});

test('isolation counts for nothing in a folder that leaves with the runs', () => {
  const broken = brokenAfter((repo) => {
    remove('proxy-ingress')(repo);
    add(`shared/${ANA}/x.yaml`, policy(ANA, 'x', { podSelector: {} }))(repo);
  });
  expect(broken).toContainEqual(expect.stringMatching(/^proxies: a proxy pod is reached/));
});

test.each([
  [
    'a hole split in two',
    inHammerkitForm(
      fence('egress', (spec) => spec.egress[2].to[0].ipBlock.except.splice(0, 1, '169.254.0.0/17', '169.254.128.0/17')),
    ),
  ],
  ['a rule taken away', fence('egress', (spec) => spec.egress.splice(1, 1))],
  ['a rule for what the internet includes', egress({ to: [block('203.0.113.0/24')] })],
  ['one more policy that allows nothing', extraPolicy({ podSelector: {}, policyTypes: ['Ingress', 'Egress'] })],
])('verify lets pass %s', (_name, change) => {
  expect(brokenAfter(change)).toEqual([]);
});
