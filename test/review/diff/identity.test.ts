import { expect, test } from 'vitest';
import { changesBetweenConfigs } from './in-process.js';

const config = (callers, more = {}) => ({
  'paddock.yaml': {
    argocd: { repoURL: 'https://git.example.com/gitops.git' },
    defaults: { issuer: 'https://id.test', dns: 'cluster', quota: { pods: 5 } },
    profiles: { ci: { maxRunningTasks: 4, maxPending: '5h' } },
    callers,
  },
  ...more,
});
const [A, B] = [{ subject: 'a' }, { subject: 'b' }];
const RUN = { 'runs/ana/x.yaml': { tasks: { a: { image: 'app:1', cmds: ['ls'] } } } };

test('a new caller is one entry: its identity, its profiles, and how it differs from them', () => {
  const bob = {
    ...B,
    profiles: ['ci'],
    maxVolumeSize: '1Ti',
    quota: { pods: 50 },
    allowedEgress: { db: { cidr: '10.3.0.0/16', ports: [5432] } },
    access: { bob: { user: 'bob', role: 'admin' } },
    accounts: { s3: { annotations: { role: 'writer' } } },
  };
  const changes = changesBetweenConfigs(config({ ana: A }), config({ ana: A, bob }));
  expect(changes).toEqual([
    expect.stringMatching(/^widen caller \[bob\] the caller is added: b of https:\/\/id.test, with the profile ci: /),
  ]);
  for (const part of [
    'maxVolumeSize: 1Ti',
    'quota: {pods: 50}',
    'reach 10.3.0.0/16 on TCP 5432',
    'User bob has the role admin',
    'ServiceAccount paddock-task-s3 has role=writer',
  ])
    expect(changes[0]).toContain(part);
  expect(changes[0]).not.toMatch(/maxPending|pruner/);
});

test('a new caller with nothing of its own is shown with what the defaults let it do', () => {
  expect(changesBetweenConfigs(config({ ana: A }), config({ ana: A, bob: B }))).toEqual([
    'widen caller [bob] the caller is added: b of https://id.test, with the defaults: ' +
      'Network: defaultNetwork: open; maxNetwork: open, ' +
      'Pods: podSecurity: baseline; any image; allowedPools: [default], ' +
      'Secrets: any Secret of its namespace, ' +
      'Limits: quota: {pods: 5}; maxRunningTasks: 2; maxTaskDuration: 1h; maxVolumeSize: 10Gi',
  ]);
});

test('two callers that swap names act as each other, and their runs start again', () => {
  const changes = changesBetweenConfigs(config({ ana: A, bob: B }, RUN), config({ ana: B, bob: A }, RUN));
  expect(changes).toEqual(
    expect.arrayContaining([
      'widen caller [ana] b of https://id.test now acts as ana, in place of a of https://id.test',
      'widen caller [bob] a of https://id.test now acts as bob, in place of b of https://id.test',
      'rerun run [ana] runs start again in the new namespace: ana/x',
    ]),
  );
});

test('a caller that takes the name of a removed one acts as it', () => {
  expect(changesBetweenConfigs(config({ ana: A, bob: B }), config({ ana: B })).slice(0, 2)).toEqual([
    'widen caller [ana] b of https://id.test now acts as ana, in place of a of https://id.test',
    expect.stringMatching(/^destroy caller \[ana\] the caller is removed/),
  ]);
});
