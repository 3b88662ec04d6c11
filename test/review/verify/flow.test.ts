// What verify and diff make of if, when and network: learn.
import { expect, test } from 'vitest';
import { configOf, render, runOf } from '../../support/config.js';
import { changesBetweenConfigs } from '../diff/in-process.js';
import { verifiedOutput } from '../support/rendered.js';

const pipeline = {
  defaults: { image: 'node:22', cmds: ['true'], network: 'learn' },
  tasks: {
    build: {
      checkout: { repo: 'https://g.test/a.git' },
      secrets: [
        { env: 'A', secret: 'a', key: 'a' },
        { path: '/b', mode: '0400', provider: 'fetch', key: 'b' },
      ],
      if: 'true',
      artifacts: { paths: ['out'] },
      services: { db: { image: 'node:22', cmd: 'serve' } },
    },
    report: { needs: ['build'], when: 'always', retries: { onFailure: 1 } },
  },
};
const files = {
  main: { providers: { fetch: { image: 'example.com/fetch:1', audience: 'fetch', command: ['fetch'] } } },
  ana: {
    allowedImages: ['docker.io/library/node'],
    allowedProviders: ['fetch'],
    artifactStore: { url: 's3://builds/ci', secret: 'store' },
  },
};
const rendered = () =>
  render(configOf({ ...files, runs: { r: pipeline, shared: { ...pipeline, workspace: { claim: 'mine' } } } }));

const job = (task, change) => (object) => {
  if (object.kind !== 'Job' || !object.metadata.name.startsWith(`r-${task}`)) return;
  const { initContainers, containers } = object.spec.template.spec;
  change(object.spec, (name) => [...initContainers, ...containers].find((each) => each.name === name));
};
const drop = (list, word) => list.splice(list.indexOf(word), 1);

test('a pipeline with all of them keeps every guarantee', async () => {
  expect(verifiedOutput(await rendered()).broken).toEqual([]);
});

test.each([
  ['a step in every index', job('build', (_spec, find) => drop(find('step-1').command, 'once')), /step-1 is not tied/],
  [
    'an upload in every index',
    job('build', (_spec, find) => drop(find('artifacts').command, 'once')),
    /artifacts is not tied/,
  ],
  [
    'a made-up index',
    job('build', (_spec, find) => find('if').env.push({ name: 'JOB_COMPLETION_INDEX', value: '0' })),
    /if is not tied/,
  ],
  ['indexes side by side', job('build', (spec) => (spec.parallelism = 2)), /parallelism/],
  ['no successPolicy', job('build', (spec) => delete spec.successPolicy), /successPolicy/],
  ['fewer indexes', job('build', (spec) => (spec.completions = 4)), /completions/],
  ['retries without a limit', job('build', (spec) => delete spec.backoffLimitPerIndex), /may run twice/],
  ['a Job that is not Indexed', job('build', (spec) => delete spec.completionMode), /without running them/],
  ['a done that ignores the index', job('build', (_spec, find) => find('done').args.splice(0, 3)), /container done/],
  [
    'a workspace that ignores it',
    job('build', (_spec, find) => find('workspace').args.splice(0, 4)),
    /container workspace/,
  ],
  ['no verdict', job('report', (_spec, find) => drop(find('done').args, 'verdict')), /no later Job/],
  ['a verdict that is retried', job('report', (spec) => spec.podFailurePolicy.rules.splice(2, 1)), /may run twice/],
  [
    'values for the upload',
    job('build', (_spec, find) => find('artifacts').command.splice(-1, 0, 'values')),
    /Secret store/,
  ],
  [
    'values for a provider',
    job('build', (_spec, find) => find('secret-1').command.splice(-1, 0, 'values')),
    /gets a token/,
  ],
  ['another image for the if', job('build', (_spec, find) => (find('if').image = 'evil.example/x')), /allowedImages/],
  ['an if that shows a secret', job('build', (_spec, find) => drop(find('if').command, 'mask=A')), /does not mask/],
  [
    'another script for skip',
    job('build', (_spec, find) => (find('skip').command[2] = 'true')),
    /skip is one of Paddock's own/,
  ],
  [
    'learn under a maxNetwork',
    ({ kind, metadata: { annotations } = {} }) => {
      const key = 'paddock.dev/run-settings';
      if (kind === 'Namespace') annotations[key] = annotations[key].replace('maxNetwork: open', 'maxNetwork: none');
    },
    /has an open network, which is beyond maxNetwork/,
  ],
])('verify catches %s', async (_name, change, witness) => {
  expect(verifiedOutput(await rendered(), change).broken).toContainEqual(
    expect.objectContaining({ guarantee: 'ceilings', witness: expect.stringMatching(witness) }),
  );
});

test("verify catches an ordinary list's proxy that admits every host", async () => {
  const output = await render(configOf({ runs: { r: runOf({ network: { allow: ['a.test'] } }) } }));
  const { broken } = verifiedOutput(output, ({ data }) => {
    if (data?.['squid.conf'])
      data['squid.conf'] = data['squid.conf'].replace('acl listed any-of listed_80', 'acl listed src all');
  });
  expect(broken).toContainEqual(expect.objectContaining({ guarantee: 'proxies' }));
});

test('diff counts learn as open, and names the tasks that may be skipped or follow a failure', () => {
  const inFolder = (runs) =>
    Object.fromEntries(
      Object.entries(configOf({ ...files, runs })).map(([path, file]) => [path.replace('config/', ''), file]),
    );
  const changes = changesBetweenConfigs(inFolder({}), inFolder({ r: pipeline })).join('\n');
  for (const words of [
    '2 with an open network',
    'build may be skipped',
    'report may run after a failure',
    'any public host (learn)',
  ])
    expect(changes).toContain(words);
});
