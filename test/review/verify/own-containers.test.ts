import { expect, test } from 'vitest';
import { readOutput } from '../../../src/manifests/output.js';
import { isBreach } from '../../../src/review/verify/findings.js';
import { verify } from '../../../src/review/verify/verify.js';
import { edited, lastingTree, templateOf } from '../support/lasting.js';

const task = (more) => ({ image: 'node:22', cmds: ['true'], network: { allow: ['git.example.com'] }, ...more });
/** It has every container that Paddock writes. */
const FULL = task({
  checkout: { repo: 'https://git.example.com/acme/shop.git', ref: 'main', secret: 'ci-git' },
  keep: [{ path: '/workspace/deep/cache' }],
  skipIfUnchanged: ['lock'],
  secrets: [
    { env: 'HOOK', provider: 'vault', key: 'hook' },
    { env: 'TOKEN', secret: 'ci-token', key: 'token' },
    { path: '/key', secret: 'ci-key', key: 'key', mode: '0400' },
  ],
  cmds: ['true', { run: 'true', when: 'always' }],
  artifacts: { paths: ['report'] },
});

let made;
const tree = () =>
  (made ??= lastingTree(({ runs, schedules }) => {
    runs.full = { tasks: { first: task(), second: { ...FULL, needs: ['first'] } } };
    schedules.nightly.task = FULL;
  }));
const brokenIn = (files) =>
  verify(readOutput(files, 'dist'))
    .filter(isBreach)
    .map(({ guarantee, witness }) => `${guarantee}: ${witness}`);

const PODS = { Job: /^full-second/, CronJob: /nightly/, Deployment: /^service-db/ };

/** `change` gets the container of that name, and the spec of its pod. */
function brokenAfter(kind, name, change) {
  const inPod = (body) => {
    const { spec } = templateOf(body);
    change(
      [...spec.initContainers, ...spec.containers].find((each) => each.name === name),
      spec,
    );
  };
  return brokenIn(edited(kind, PODS[kind], inPod, tree()));
}

const remove = (container, spec) => spec.initContainers.splice(spec.initContainers.indexOf(container), 1);
const runsTrue = (container) => Object.assign(container, { command: ['true'], args: undefined });
/** Its longest word is a script. */
const exitsFirst = ({ command, args = [] }) => {
  const [longest] = [...command, ...args].sort((a, b) => b.length - a.length);
  const words = command.includes(longest) ? command : args;
  words[words.indexOf(longest)] = `exit 0\n${longest}`;
};
const EDITS = Object.entries({
  'runs true': runsTrue,
  'exits before its script': exitsFirst,
  'has another PATH': (container) =>
    (container.env = [...(container.env ?? []), { name: 'PATH', value: '/workspace' }]),
  'has a hook': (container) => (container.lifecycle = { postStart: { exec: { command: ['env'] } } }),
  'is a sidecar': (container) => (container.restartPolicy = 'Always'),
});
const OF_TASKS = ['workspace', 'tools', 'checkout', 'secret-1', 'secret-2', 'unchanged', 'artifacts', 'done'];
const CONTAINERS = [
  ...['Job', 'CronJob'].flatMap((kind) => OF_TASKS.map((name) => [kind, name])),
  ...['tools', 'secret-1'].map((name) => ['Deployment', name]),
];

test('what synth writes passes', () => expect(brokenIn(tree())).toEqual([]));

test.each(CONTAINERS.flatMap((container) => EDITS.map((edit) => [...container, ...edit])))(
  'verify catches a %s whose %s %s',
  (kind, name, _edit, change) =>
    expect(brokenAfter(kind, name, change)).toContainEqual(
      expect.stringMatching(`^ceilings: the container ${name} is one of Paddock's own`),
    ),
);

const toolsMount = ({ volumeMounts }) => volumeMounts.find(({ name }) => name === 'tools');
const withoutOption = (option) => (step) => (step.command = step.command.filter((word) => word !== option));

test.each([
  ['a step without the runner', 'step-1', (step) => delete step.command, /step-1 is a step, and does not run under/],
  ['a step that nothing waits for', 'step-1', (step) => (step.restartPolicy = 'Always'), /does not run under/],
  ['a secret that is not masked', 'step-1', withoutOption('mask=TOKEN'), /does not mask the secret in TOKEN/],
  [
    'a step that can rewrite the runner',
    'step-1',
    (step) => delete toolsMount(step).readOnly,
    /step-1 does not get the runner/,
  ],
  [
    'a runner from elsewhere',
    'step-1',
    (step) => step.volumeMounts.push({ name: 'workspace', mountPath: '/.paddock/step' }),
    /step-1 does not get the runner/,
  ],
  ['a failure that done cannot see', 'done', (done) => done.volumeMounts.shift(), /done is one of Paddock's own/],
  ['tools that write no mask', 'tools', ({ args }) => args.splice(-2), /tools is one of Paddock's own/],
  ['no tools', 'tools', remove, /does not get the runner/],
  ['no check of the needs', 'workspace', remove, /no container workspace checks them/],
  ['no done', 'done', (done) => (done.name = 'end'), /does not end with the container done/],
])('verify catches %s', (_title, name, change, witness) => {
  expect(brokenAfter('Job', name, change)).toContainEqual(expect.stringMatching(witness));
});
