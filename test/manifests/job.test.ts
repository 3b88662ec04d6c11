import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { labelKeys } from '../../src/core/labels.js';
import { readJob } from '../../src/manifests/job.js';

const KEYS = labelKeys('paddock.dev');

function storedJob(fixture, file) {
  const runs = join(__dirname, '../fixtures', fixture, 'output/runs');
  return parse(readFileSync(join(runs, readdirSync(runs)[0], 'build', file), 'utf8'));
}

test('a Job gives what its labels, annotations and pod say', () => {
  const job = {
    metadata: {
      name: 'build-test-0123456789',
      labels: { 'paddock.dev/id': 'test' },
      annotations: {
        'argocd.argoproj.io/sync-wave': '2',
        'paddock.dev/tasks': 'install,test',
        'paddock.dev/start-by': '2027-01-31T00:00:00Z',
      },
    },
    spec: {
      backoffLimit: 1,
      template: {
        metadata: {
          labels: { 'paddock.dev/network': 'limited', 'paddock.dev/proxy': 'proxy-a', 'paddock.dev/uses-db': 'true' },
          annotations: { 'paddock.dev/definition': 'abc', 'paddock.dev/artifacts': 's3://results/a/' },
        },
        spec: { activeDeadlineSeconds: 60, initContainers: [{ name: 'gate', command: ['sh'] }] },
      },
    },
  };
  expect(readJob(job, KEYS)).toMatchObject({
    task: 'test',
    schedule: undefined,
    runTasks: ['install', 'test'],
    syncWave: 2,
    startBy: '2027-01-31T00:00:00Z',
    retries: 1,
    definition: 'abc',
    artifactsUrl: 's3://results/a/',
    hasLimitedNetwork: true,
    proxy: 'proxy-a',
    uses: ['db'],
    gate: { command: ['sh'] },
    pod: { activeDeadlineSeconds: 60 },
  });
});

test('a Job of the first release, which has no digest of its run, is read', () => {
  expect(readJob(storedJob('first-release', 'task-test.yaml'), KEYS)).toMatchObject({
    task: 'test',
    runTasks: ['fetch', 'test'],
    syncWave: 1,
    retries: 0,
    definition: undefined,
  });
});

test("a Job that names no backoffLimit has Kubernetes' six retries", () => {
  expect(readJob({ metadata: { name: 'bare' } }, KEYS)).toMatchObject({ task: 'bare', retries: 6, uses: [] });
});

test('a value of any type in place of a container or a volume reads as one', () => {
  const part = fc.dictionary(
    fc.constantFrom('name', 'command', 'env', 'ports', 'projected'),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const property = fc.property(fc.array(fc.oneof(part, fc.jsonValue({ maxDepth: 1 }))), (items) => {
    const { pod } = readJob({ spec: { template: { spec: { containers: items, volumes: items } } } }, KEYS);
    expect([...pod.allContainers, ...pod.volumes].map(({ name }) => typeof name)).toEqual(
      [...items, ...items].map(() => 'string'),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});
