import { expect, test } from 'vitest';
import { readOutput } from '../../../src/manifests/output.js';
import { isBreach } from '../../../src/review/verify/findings.js';
import { verify } from '../../../src/review/verify/verify.js';
import { edited, lastingTree, templateOf } from '../support/lasting.js';

const START_BY = '2090-01-01T00:00:00Z';
const treeWith = (main = {}) =>
  lastingTree((parts) => {
    Object.assign(parts.main, main);
    parts.ana.maxNetwork = 'open';
    if (main.networkPolicy === 'unenforced') Object.assign(parts, { ana: {}, runs: {}, schedules: {} });
    parts.runs.open = { startBy: START_BY, tasks: { main: { image: 'node:22', cmds: ['true'], network: 'open' } } };
  });
let made;
const tree = () => (made ??= treeWith());
const brokenIn = (files) =>
  verify(readOutput(files, 'dist'))
    .filter(isBreach)
    .map(({ guarantee, witness }) => `${guarantee}: ${witness}`);

const PODS = [
  ['an open task', 'Job', /^open-/],
  ['a limited task', 'Job', /^build-/],
  ['a schedule', 'CronJob', /nightly/],
  ['a shared service', 'Deployment', /^service-db/],
  ['a proxy', 'Deployment', /^proxy-/],
];
const isProbe = (word) => /^--(canary|nameserver)/.test(word);
const EDITS = [
  ['runs true', (gate) => (gate.command = ['true']), /does not run Paddock's script/],
  ['exits before its script', (gate) => (gate.command[2] = `exit 0\n${gate.command[2]}`), /Paddock's script/],
  ['has another image', (gate) => (gate.image = 'node:22'), /Paddock's script in images.busybox/],
  ['tries nothing', (gate) => (gate.command = gate.command.filter((word) => !isProbe(word))), /lacks the argument --/],
  ['ends its options early', (gate) => gate.command.splice(4, 0, 'A:1:b'), /lacks the argument --/],
  [
    'takes its canary back',
    (gate) => gate.command.splice(gate.command.findIndex(isProbe) + 1, 0, '--canary='),
    /has the argument --canary=,/,
  ],
  ['reads another resolv.conf', (gate) => (gate.env = [{ name: 'RESOLV_CONF', value: '/dev/null' }]), /\.env,/],
  ['has a mount', (gate) => (gate.volumeMounts = [{ name: 'ca', mountPath: '/bin' }]), /\.volumeMounts,/],
  ['is a sidecar', (gate) => (gate.restartPolicy = 'Always'), /do not start with the gate/],
  ['is taken out', (_gate, spec) => spec.initContainers.shift(), /do not start with the gate/],
  ['comes second', (_gate, spec) => spec.initContainers.unshift({ name: 'x' }), /do not start with the gate/],
  ['asks a dead nameserver', (_gate, spec) => (spec.dnsPolicy = 'Default'), /a resolver of their own/],
];

test('what synth writes passes, also with node caches and without enforcement', () => {
  const others = [{ clusterDns: { nodeCaches: ['169.254.20.10/32'] } }, { networkPolicy: 'unenforced' }].map(treeWith);
  expect([tree(), ...others].flatMap(brokenIn)).toEqual([]);
});

test.each(PODS.flatMap(([pod, ...found]) => EDITS.map(([edit, ...rest]) => [pod, edit, ...found, ...rest])))(
  'verify catches %s whose gate %s',
  (_pod, _edit, kind, name, change, witness) => {
    const inPod = (body) => void change(templateOf(body).spec.initContainers[0], templateOf(body).spec);
    const broken = brokenIn(edited(kind, name, inPod, tree())).filter((line) => line.startsWith('delivery: '));
    expect(broken).toContainEqual(expect.stringMatching(witness));
  },
);

test('a gate must hold a Job to its startBy, also where policies are not enforced', () => {
  const unenforced = treeWith({ networkPolicy: 'unenforced' });
  const after = (change) =>
    brokenIn(edited('Job', /^open-/, (job) => void change(templateOf(job).spec.initContainers), unenforced));
  expect(after(([gate]) => gate.command.pop())).toEqual([
    `delivery: its gate lacks the argument --start-by=${START_BY}`,
  ]);
  expect(after((all) => all.shift())).toEqual([expect.stringContaining('do not start with the gate')]);
});

const listener = (deployment) => templateOf(deployment).spec.containers.at(-1);
const pruner = (cronJob) => templateOf(cronJob).spec.containers[0];

test.each([
  ['no canary', 'Deployment', /canary/, () => 'remove', /^delivery: .*paddock-canary is missing/],
  [
    'a canary that does not listen',
    'Deployment',
    /canary/,
    (body) => (listener(body).command = ['sleep', '1d']),
    /^delivery: its (pods do not just listen|spec is)/,
  ],
  [
    'a canary that is ready before it listens',
    'Deployment',
    /canary/,
    (body) => delete listener(body).readinessProbe,
    /^delivery: its (pods do not just listen|spec is)/,
  ],
  [
    'a canary that its own policy closes',
    'NetworkPolicy',
    /canary/,
    ({ spec }) => spec.ingress[0].ports.pop(),
    /^delivery: its (pods do not just listen|spec is)/,
  ],
  [
    "a canary's Service that leads to the pruner",
    'Service',
    /gate-canary/,
    ({ spec }) => (spec.selector = { 'paddock.dev/component': 'pruner' }),
    /^delivery: its spec/,
  ],
  [
    'another program for the pruner',
    'ConfigMap',
    /pruner/,
    ({ data }) => (data['pruner.js'] += ';1'),
    /^rights: its pruner.js is not/,
  ],
  [
    'another command for the pruner',
    'CronJob',
    /pruner/,
    (body) => (pruner(body).command = ['sh']),
    /^rights: .*its program/,
  ],
  [
    'options for its Node',
    'CronJob',
    /pruner/,
    (body) => (pruner(body).env = [{ name: 'NODE_OPTIONS', value: '-r x' }]),
    /^rights: .*its program/,
  ],
])('verify catches %s', (_name, kind, name, change, witness) => {
  expect(brokenIn(edited(kind, name, change, tree()))).toEqual([expect.stringMatching(witness)]);
});
