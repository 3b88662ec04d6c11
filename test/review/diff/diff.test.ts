import { describe, expect, test } from 'vitest';
import { BOB, namespaceOf, task } from '../support/repository.js';
import { changesAfter } from '../support/review.js';

const ana = (settings) => (repo) => repo.setCaller('ana', settings);
const all = (settings) => (repo) => repo.setDefaults(settings);
const top = (settings) => (repo) => repo.configure('paddock.yaml', (config) => Object.assign(config, settings));
const files = (content) => (repo) => repo.write(content).synth();
const run = (path, change) => (repo) => repo.configure(`runs/${path}.yaml`, ({ tasks }) => change(tasks));
const matching = (lines) => lines.map((line) => (line instanceof RegExp ? expect.stringMatching(line) : line));

describe('a change to the config', () => {
  test.each([
    [
      'an exception for all callers',
      all({ allowedEgress: { db: { cidr: '10.2.0.0/24', ports: [5432] } } }),
      [
        'widen network [ana,bob] open and proxy pods can now reach 10.2.0.0/24 on TCP 5432',
        /^neutral network \[ana\] proxies get a changed configuration/,
      ],
    ],
    [
      'a denied range',
      (repo) => repo.setCaller('bob', { extraDeniedEgress: ['203.0.113.0/24', '10.1.0.0/16'] }),
      ['narrow network [bob] open and proxy pods can no longer reach 203.0.113.0/24 on all ports'],
    ],
    [
      'DNS anywhere',
      all({ dns: 'any' }),
      [
        /^widen network \[ana,bob\] open and proxy pods can now reach 10.0.0.0\/8, .*169.254.0.0\/16, .*::\/0 on TCP\/UDP 53$/,
        'widen network [ana,bob] open and proxy pods can now reach all pods in every namespace on TCP/UDP 53',
      ],
    ],
    [
      'no DNS',
      all({ dns: [] }),
      [
        /^ignored run \[bob\]/,
        /^narrow network \[ana,bob\] .* can no longer reach .*kube-dns/,
        /^neutral platform \[ana\] .* change the DNS check in their gate/,
      ],
    ],
    [
      'a scraper',
      ana({ allowedIngress: { m: { namespace: 'monitoring', podLabels: { app: 'p' }, ports: [9090] } } }),
      ['widen network [ana] open pods can now be reached by pods with app=p in namespace monitoring on TCP 9090'],
    ],
    [
      'view to debug',
      ana({ access: { ana: { user: 'ana@example.com', role: 'debug' } } }),
      ['widen access [ana] User ana@example.com gains rights of the role acme-debug: create/get on pods/exec'],
    ],
    [
      'access taken away',
      ana({ access: {} }),
      [/^narrow access \[ana\] User ana@example.com loses .*get\/list\/watch on .*jobs.batch/],
    ],
    [
      'a custom role',
      all({ access: { ops: { group: 'ops', role: 'admin' } } }),
      ['widen access [ana,bob] Group ops gains the role admin, whose rights are not in this repository'],
    ],
    [
      'a cloud identity',
      ana({ accounts: { s3: { annotations: { 'example.com/role': 'writer' } } } }),
      ['widen access [ana] ServiceAccount acme-task-s3 is added with example.com/role=writer'],
    ],
    [
      'quotas',
      ana({ quota: { 'requests.cpu': 8, 'requests.memory': null, pods: 50 }, maxRunningTasks: 1 }),
      [
        'widen quota [ana] quota.requests.cpu: 4 → 8',
        'widen quota [ana] quota.requests.memory is removed (it was 8Gi)',
        'narrow quota [ana] quota.pods is set to 50',
        'narrow quota [ana] maxRunningTasks: 2 → 1',
      ],
    ],
    [
      'a default limit',
      ana({ defaultResources: { limits: { memory: '900Mi' } } }),
      ['narrow quota [ana] defaultResources.limits.memory: 1Gi → 900Mi'],
    ],
    [
      'looser Pod Security',
      (repo) => repo.setCaller('bob', { podSecurity: 'baseline' }),
      [
        'widen security [bob] podSecurity: restricted → baseline',
        /^ignored run \[bob\] runs that Argo CD has begun keep their old user, even/,
      ],
    ],
    [
      'a shorter keep time',
      ana({ keepVolumes: '1h' }),
      [
        /^destroy storage \[ana\] unused claims of tasks expire sooner, except those that have left git already: keepVolumes: 24h → 1h: ana\/keep-fetch-cache/,
      ],
    ],
    [
      'a new run',
      files({ 'config/runs/bob/next.yaml': { tasks: { a: task(), b: task({ network: 'none' }) } } }),
      [/^neutral run \[bob\] runs are added: bob\/next \(2 tasks, 1 with an open network; /],
    ],
    [
      'a new allow list',
      files({
        'config/runs/ana/next.yaml': {
          tasks: {
            a: task({ network: { allow: ['registry.example.com', 'a.cdn.example.com:443', 'new.example.com:22'] } }),
          },
        },
      }),
      [
        'neutral network [ana] allow lists gain new.example.com:22, within maxNetwork',
        /^neutral network \[ana\] proxies are added/,
        /^neutral run \[ana\] runs are added: ana\/next/,
      ],
    ],
    [
      'a run that leaves with its claim and proxy',
      files({ 'config/runs/ana/build.yaml': null }),
      [
        /^destroy storage \[ana\] kept claims leave git, and expire with their data 24h later: ana\/keep-fetch-cache-\w+ \(1Gi\)$/,
        /^destroy run \[ana\] runs leave git.*: ana\/build$/,
        'narrow network [ana] allow lists lose *.cdn.example.com:443, registry.example.com:443, registry.example.com:80',
        /^neutral network \[ana\] proxies are removed/,
      ],
    ],
    [
      'a task that loses its network',
      run('bob/hello', ({ greet }) => (greet.network = 'none')),
      [
        /^ignored run \[bob\] .*keep their old .*network.*: bob\/hello\/greet$/,
        /^ignored run \[bob\] the definitions of runs change.*: bob\/hello$/,
      ],
    ],
    [
      'a task that gains one',
      run('ana/build', (tasks) => (tasks.test.network = 'open')),
      [
        /^widen network \[ana\] .*yet to begin: ana\/build\/test$/,
        /^ignored run .*the definitions of runs change/,
        /^ignored run .*keep their old/,
      ],
    ],
    [
      'a larger claim',
      run('ana/build', ({ fetch }) => (fetch.keep[0].size = '2Gi')),
      [
        /^ignored storage \[ana\] size: 1Gi → 2Gi, but a claim that exists stays as it is/,
        /^ignored run .*the definitions of runs change/,
      ],
    ],
    [
      'a renamed task',
      run('bob/hello', (tasks) => Object.assign(tasks, { wave: tasks.greet, greet: undefined })),
      [
        /^destroy run \[bob\] .*: bob\/hello\/greet$/,
        /^rerun run \[bob\] existing runs get new Jobs, which will run.*: bob\/hello\/wave$/,
      ],
    ],
    [
      'a rewrite of all images',
      top({ imageRewrites: { 'docker.io/library/': 'mirror.example.com/' } }),
      expect.arrayContaining([
        expect.stringMatching(
          /^ignored run \[ana,bob\] runs that Argo CD has begun keep their old image,.*: ana\/build\/fetch, ana\/build\/test, ana\/docs\/fetch, bob\/hello\/greet$/,
        ),
      ]),
    ],
    [
      'a removed caller',
      files({ 'config/callers/bob.yaml': null, 'config/runs/bob': null }),
      [
        /^destroy caller \[bob\] the caller is removed; its namespace, policies and claims stay/,
        /^destroy run \[bob\]/,
        'narrow access [bob] ServiceAccount acme-task is removed',
      ],
    ],
    [
      'a renamed caller',
      (repo) =>
        repo
          .write({
            'config/callers/rob.yaml': repo.read('config/callers/bob.yaml'),
            'config/callers/bob.yaml': null,
            'config/runs/rob/hello.yaml': repo.read('config/runs/bob/hello.yaml'),
            'config/runs/bob': null,
          })
          .synth(),
      [
        // A step has its caller's name in PADDOCK_CALLER.
        'ignored run [rob] runs that Argo CD has begun keep their old env, even in tasks that still wait: rob/hello/greet',
        'neutral caller [rob] the name: bob → rob',
      ],
    ],
    [
      'a new identity in a pinned namespace',
      (repo) => repo.setCaller('bob', { subject: 'eve', namespace: BOB }),
      ['widen caller [bob] another identity takes over the namespace and its data: its subject: bob → eve'],
    ],
    [
      "the pruner's settings",
      top({ pruner: { schedule: '0 * * * *', grace: '1m', dryRun: true } }),
      [
        'widen platform [] pruner.grace: 10m → 1m',
        'narrow platform [] pruner.dryRun: false → true',
        'neutral platform [] pruner.schedule: */5 * * * * → 0 * * * *',
      ],
    ],
  ])('%s', (_name, change, expected) => {
    expect(changesAfter(change)).toEqual(Array.isArray(expected) ? matching(expected) : expected);
  });

  test('a claim that leaves git as keepVolumes becomes forever does not expire', () => {
    const changes = changesAfter((repo) => {
      repo.write({ 'config/runs/ana': null });
      ana({ keepVolumes: 'forever' })(repo);
    });
    expect(changes).toContainEqual(expect.stringMatching(/kept claims leave git, and stay on the cluster/));
  });

  test('the claims of a caller that leaves do not expire', () => {
    expect(changesAfter(files({ 'config/callers/ana.yaml': null, 'config/runs/ana': null }))).toContainEqual(
      expect.stringMatching(/^destroy storage \[ana\] kept claims leave git, and stay on the cluster/),
    );
  });

  test('a new identity leaves the data behind, and runs the Jobs again', () => {
    const changes = changesAfter((repo) => repo.setCaller('bob', { subject: 'robert' }));
    expect(changes).toContainEqual(
      expect.stringMatching(
        `^destroy caller \\[bob\\] the identity changes.* in ${BOB} becomes robert of .* in ${namespaceOf('robert')}$`,
      ),
    );
    expect(changes).toContain('rerun run [bob] runs start again in the new namespace: bob/hello');
    expect(changes.join('\n')).not.toMatch(/caller is (added|removed)/);
  });

  test('a shorter list for an existing task is ignored, not narrower', () => {
    const changes = changesAfter(run('ana/build', ({ fetch }) => fetch.network.allow.pop()));
    expect(changes).toContainEqual(expect.stringMatching(/^ignored network \[ana\] \*.cdn.example.com:443 /));
    expect(changes.filter((line) => /^(narrow|widen)/.test(line))).toEqual([]);
  });

  test('ports that move are gained and lost', () => {
    const ports =
      (...list) =>
      (repo) =>
        repo.setCaller('bob', { allowedEgress: { db: { cidr: '10.2.0.0/24', ports: list } } });
    expect(changesAfter(ports(81, 82), ports(80, 81))).toEqual([
      'widen network [bob] open and proxy pods can now reach 10.2.0.0/24 on TCP 82',
      'narrow network [bob] open and proxy pods can no longer reach 10.2.0.0/24 on TCP 80',
    ]);
  });
});
