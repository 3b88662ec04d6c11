// What checkout, steps, secrets, a matrix and artifacts make of a pod. What they do is tested on the cluster.
import { describe, expect, test } from 'vitest';
import { ANA, configOf, CONTEXT, load, podOf, problemsOf, render, runOf } from '../support/config.js';

const REPO = 'https://git.example.com/acme/shop.git';
const MAIN = {
  networkPolicy: 'enforced',
  providers: { vault: { image: 'vault:1', command: ['fetch'], audience: 'vault' } },
  pools: { heavy: { runtimeClass: 'kata', overhead: { memory: '200Mi' } } },
};
const STORE = { url: 's3://builds/ci/', endpoint: 'https://s3.example.com', secret: 'store' };
const CALLER = { allowedProviders: ['vault'], artifactStore: STORE, allowedPools: ['default', 'heavy'] };
const TASK = { image: 'busybox:1', cmds: ['true'] };
const HOOK = { env: 'HOOK', provider: 'vault', key: 'ci/hook' };

const configWith = (tasks, ana = {}) => configOf({ main: MAIN, ana: { ...CALLER, ...ana }, runs: { job: { tasks } } });
const pod = async (task, ana = {}) => (await podOf(task, { main: MAIN, ana: { ...CALLER, ...ana } })).spec;
const named = ({ initContainers, containers }, name) =>
  [...initContainers, ...containers].find((each) => each.name === name);
const variables = ({ env = [] }) => Object.fromEntries(env.map(({ name, value }) => [name, value]));

async function podsOf(tasks, ana = {}) {
  const jobs = (await render(configWith(tasks, ana))).all('Job');
  return Object.fromEntries(jobs.map(({ metadata, spec }) => [metadata.labels['paddock.dev/id'], spec.template.spec]));
}

test('a task that uses none of this has no container or volume for it', async () => {
  const spec = await pod({ cmds: ['true', { run: 'false', env: { A: 'b' } }] });
  expect(spec.initContainers.map(({ name }) => name)).toEqual(['gate', 'tools', 'step-1', 'step-2']);
  expect(spec.volumes.map(({ name }) => name)).toEqual(['workspace', 'tools', 'state']);
});

test('each credential is in the container that needs it, and in no other', async () => {
  const spec = await pod({
    checkout: { repo: REPO, secret: 'shop-git' },
    cmds: ['true', { run: './notify', when: 'failure', secrets: [HOOK] }],
    artifacts: { paths: ['junit.xml'] },
  });
  const all = [...spec.initContainers, ...spec.containers];
  const holders = (isIt) => {
    const { name } = spec.volumes.find(isIt);
    return all
      .filter(({ volumeMounts = [] }) => volumeMounts.some((mount) => mount.name === name))
      .map((each) => each.name);
  };
  expect(holders(({ secret }) => secret?.secretName === 'shop-git')).toEqual(['checkout']);
  expect(holders(({ projected }) => projected?.sources[0].serviceAccountToken.audience === 'vault')).toEqual([
    'secret-1',
  ]);
  expect(holders(({ name }) => name.startsWith('provided'))).toEqual(['secret-1', 'step-2']);
  expect(all.filter((each) => JSON.stringify(each).includes('"name":"store"')).map(({ name }) => name)).toEqual([
    'artifacts',
  ]);
  expect(named(spec, 'artifacts').args).toContain(`:s3:builds/ci/${ANA}/job/go/`);
  expect(named(spec, 'step-2').args).toEqual(['sh', '-ec', './notify']);
});

test("a step's own variables, secrets and resources go over its task's", async () => {
  const own = {
    run: 'true',
    env: { A: 'step', S: 'plain' },
    resources: { limits: { memory: '2Gi' } },
    workingDir: 'web',
  };
  const spec = await pod({
    env: { A: 'task', B: 'task' },
    secrets: [{ env: 'S', secret: 'db', key: 'k' }],
    resources: { limits: { cpu: 1, memory: '1Gi' } },
    cmds: [own, 'true'],
  });
  expect(variables(named(spec, 'step-1'))).toEqual({ ...CONTEXT, A: 'step', B: 'task', S: 'plain' });
  expect(named(spec, 'step-1')).toMatchObject({
    workingDir: '/workspace/web',
    resources: { limits: { cpu: '1', memory: '2Gi' } },
  });
  expect(named(spec, 'step-2').resources.limits.memory).toBe('1Gi');
  expect(named(spec, 'step-2').command).toContain('mask=S');
});

test.each([
  [{ command: ['/app', '$(HOME)'] }, ['/app', '$$(HOME)']],
  [{ run: '#!/bin/sh\nfalse\n' }, ['/bin/sh', '-ec', '#!/bin/sh\nfalse\n']],
  [{ run: '#!/usr/bin/env bash\nfalse\n' }, ['/usr/bin/env', 'bash', '-ec', '#!/usr/bin/env bash\nfalse\n']],
  [{ run: '#!/bin/busybox sh\nfalse' }, ['/bin/busybox', 'sh', '-ec', '#!/bin/busybox sh\nfalse']],
  [{ run: '#!/usr/bin/env -S bash -u\nx' }, ['/usr/bin/env', 'bash', '-u', '-ec', '#!/usr/bin/env -S bash -u\nx']],
  [{ run: '#! /bin/sh -\nx' }, ['/bin/sh', '-ec', '#! /bin/sh -\nx']],
  [{ run: '#!/usr/bin/env python3\nx' }, ['#!/usr/bin/env python3\nx']],
  [{ run: 'true', env: { PATH: '/opt' } }, ['/bin/sh', '-ec', 'true']],
])('the step %j is started as %j', async (step, command) => {
  expect(named(await pod({ cmds: [step] }), 'step-1').args).toEqual(command);
});

describe('a matrix', () => {
  test('makes a task for each combination, and needs waits for all of them', async () => {
    const test = { ...TASK, image: 'node:${{ matrix.NODE }}', matrix: { NODE: ['20', '22.10'], DB: ['My SQL'] } };
    const tasks = { test, ship: { ...TASK, needs: ['test'] } };
    const pods = await podsOf(tasks);
    expect(Object.keys(pods).sort()).toEqual(['ship', 'test-my-sql-20', 'test-my-sql-22-10']);
    const step = named(pods['test-my-sql-22-10'], 'step-1');
    expect([step.image, variables(step)]).toEqual([
      'node:22.10',
      { ...CONTEXT, PADDOCK_TASK: 'test-my-sql-22-10', NODE: '22.10', DB: 'My SQL' },
    ]);
    expect(load(configWith(tasks)).runs[0].tasks[0]).toMatchObject({
      depth: 1,
      needs: ['test-my-sql-20', 'test-my-sql-22-10'],
    });
  });

  test('tells values apart that read alike or are long', async () => {
    const names = Object.keys(
      await podsOf({ t: { ...TASK, matrix: { A: ['1.0', '1-0', '', 'x'.repeat(80), 'x'.repeat(81)] } } }),
    );
    expect(new Set(names).size).toBe(5);
    for (const name of names) expect(name).toMatch(/^t-[-a-z0-9]{0,60}[a-z0-9]$/);
  });
});

describe('the folders that needs keep', () => {
  const keep = [{ path: 'node_modules' }, { path: '/cache' }];
  const seenAt = (spec, path) => named(spec, 'step-1').volumeMounts.find(({ mountPath }) => mountPath === path);
  const handedOn = (spec) => named(spec, 'done').args[2];

  test("reach later tasks as a copy on the run's claim, without the lock", async () => {
    const pods = await podsOf({ a: { ...TASK, keep }, b: { ...TASK, needs: ['a'] }, c: { ...TASK, needs: ['b'] } });
    expect(named(pods.a, 'done').args).toEqual(['hand-on', '/folders/1', expect.any(String), 'succeed', 'a']);
    expect(seenAt(pods.c, '/workspace/node_modules')).toMatchObject({ name: 'workspace', subPath: handedOn(pods.a) });
    expect(seenAt(pods.c, '/cache')).toBeUndefined();
    expect(JSON.stringify(pods.c.volumes)).not.toContain('keep-');
    expect([pods.a, pods.c].map(({ affinity }) => 'podAntiAffinity' in affinity)).toEqual([true, false]);
  });

  test('stay apart where different tasks need them, and are merged where one needs both', async () => {
    const tasks = {
      ...Object.fromEntries(['a', 'b'].map((name) => [name, { ...TASK, keep }])),
      'after-a': { ...TASK, needs: ['a'] },
      'after-b': { ...TASK, needs: ['b'] },
      both: { ...TASK, needs: ['a', 'b'] },
    };
    const pods = await podsOf(tasks);
    const [ofA, ofB, ofBoth] = ['after-a', 'after-b', 'both'].map(
      (name) => seenAt(pods[name], '/workspace/node_modules').subPath,
    );
    expect([ofA, ofB]).toEqual([handedOn(pods.a), handedOn(pods.b)]);
    expect(new Set([ofA, ofB, ofBoth]).size).toBe(3);
    expect(named(pods.both, 'workspace').args.join(' ')).toBe(
      `need a need b merge ${ofA} /folders/0 merge ${ofB} /folders/0`,
    );
    expect(load(configWith(tasks)).warnings).toEqual([]);
  });

  test.each([
    ['2Gi', '3Gi'],
    ['10Gi', '10Gi'],
  ])("of %s make the run's claim %s, within maxVolumeSize", async (size, storage) => {
    const tasks = { a: { ...TASK, keep: [{ path: 'out', size }] }, b: { ...TASK, needs: ['a'] } };
    const { find } = await render(configWith(tasks));
    expect(find('PersistentVolumeClaim', 'workspace-.*').spec.resources.requests).toEqual({ storage });
  });
});

test("skipIfUnchanged goes by the task's definition, and not by its ref or its timeout", async () => {
  const definition = async (more) => {
    const task = { keep: [{ path: 'out' }], skipIfUnchanged: ['lock'], checkout: { repo: REPO }, ...more };
    return variables(named(await pod(task), 'unchanged')).DEFINITION;
  };
  const first = await definition({});
  expect(await definition({ checkout: { repo: REPO, ref: 'next' }, timeout: '5m' })).toBe(first);
  for (const edit of [{ image: 'busybox:2' }, { cmds: ['false'] }, { env: { A: 'b' } }])
    expect(await definition(edit)).not.toBe(first);
});

test("a caller's default device goes to steps alone", async () => {
  const defaultResources = { limits: { 'nvidia.com/gpu': 1, 'ephemeral-storage': '10Gi' } };
  const task = {
    ...TASK,
    network: { allow: ['git.example.com'] },
    checkout: { repo: REPO },
    services: { db: { image: 'db:1' } },
  };
  const { find } = await render(configWith({ go: task }, { defaultResources }));
  const proxy = find('Deployment', 'proxy-.*').spec.template.spec;
  const all = [...find('Job').spec.template.spec.initContainers, ...proxy.initContainers, ...proxy.containers];
  expect(all.filter(({ resources }) => resources?.limits['nvidia.com/gpu'] !== '0').map(({ name }) => name)).toEqual([
    'step-1',
  ]);
  expect(named(proxy, 'squid').resources.limits['ephemeral-storage']).toBe('128Mi');
});

test('allowPrivilegeEscalation: false reaches steps and services', async () => {
  const task = { services: { db: { image: 'db:1', args: ['-c', 'fsync=off'] } } };
  const spec = await pod(task, { allowPrivilegeEscalation: false });
  expect(spec.initContainers.map(({ securityContext }) => securityContext.allowPrivilegeEscalation)).toEqual([
    false,
    false,
    false,
    false,
  ]);
  expect(named(spec, 'service-db').args).toEqual(['-c', 'fsync=off']);
  expect(named(await pod(task, { allowPrivilegeEscalation: true }), 'step-1').securityContext).not.toHaveProperty(
    'allowPrivilegeEscalation',
  );
});

test.each([
  ['https://git.example.com/acme/*', 'https://git.example.com/acme/shop.git', true],
  ['https://git.example.com/acme/shop', 'https://git.example.com:443/acme/shop.git', true],
  ['git@git.example.com:acme/*', 'ssh://git@git.example.com/acme/shop.git', true],
  ['https://git.example.com/acme/*', 'http://git.example.com/acme/shop.git', false],
  ['https://git.example.com/acme/*', 'https://git.example.com/acme/../other/shop.git', false],
  ['https://git.example.com/acme/*', 'https://git.example.com/acme/%2e%2e/shop.git', false],
  ['https://*.example.com/*', 'https://evil.test/x.example.com/shop.git', false],
  ['*', 'ext::sh -c id', false],
  ['*', 'file:///etc', false],
])('allowedRepos %s admits %s: %s', (pattern, repo, admitted) => {
  const tasks = { go: { ...TASK, checkout: { repo, secret: 'git' } } };
  expect(problemsOf(configWith(tasks, { allowedRepos: [pattern] })).length === 0).toBe(admitted);
});

const many = (length) => Array.from({ length }, (_, index) => `v${index}`);

test.each([
  [
    { checkout: { repo: REPO }, network: { allow: ['example.org'] } },
    'does not reach git.example.com; add it to network.allow',
  ],
  [{ checkout: { repo: 'git@git.example.com:a/b' } }, 'ssh needs a Secret'],
  [{ checkout: { repo: 'https://ana:hunter2@git.example.com/a' } }, 'holds credentials'],
  [{ checkout: { repo: REPO, ref: '--upload-pack=x' } }, 'a branch, a tag or a commit'],
  [{ checkout: { repo: REPO, path: '../etc' } }, 'is outside /workspace'],
  [{ checkout: { repo: REPO, secret: 'store' } }, 'which no run may read'],
  [{ secrets: [{ env: 'A', secret: 'store', key: 'k' }] }, 'which no run may read'],
  [{ artifacts: { paths: ['a'] }, network: 'none' }, 'does not reach s3.example.com'],
  [{ secrets: [{ ...HOOK, provider: 'valut' }] }, "is not among ana's allowedProviders; did you mean vault?"],
  [{ secrets: [{ ...HOOK, key: '-address=x' }] }, 'would be an option'],
  [{ secrets: [HOOK], network: 'none' }, "allow the provider's host"],
  [{ services: { db: { image: 'db:1', secrets: [HOOK] } } }, 'is for steps only'],
  [{ secrets: [{ path: '/k', secret: 's', key: 'k', mode: 420 }] }, 'with a leading 0'],
  [{ cmds: [{ run: 'a', command: ['b'] }] }, 'needs either run or command'],
  [{ skipIfUnchanged: ['lock'] }, 'needs a kept folder'],
  [{ matrix: { A: many(15), B: many(14) } }, 'has 210 combinations, over the limit of 200'],
  [{ matrix: { A: ['1'] }, env: { A: '2' } }, 'A is set twice'],
  [{ matrix: { A: ['1'] }, cmds: ['echo ${{ matrix.A }}'] }, 'read the variable $A'],
  [{ matrix: { NODE: ['1'] }, image: 'node:${{ matrix.NOD }}' }, 'did you mean NODE?'],
  [{ matrix: { A: ['a b'] }, image: 'node:${{ matrix.A }}' }, '"node:a b" is no image'],
  [{ scratch: { '/cache': '1Gi' }, keep: [{ path: '/cache' }] }, '/cache is set twice'],
  [{ resources: { limits: { 'hugepages-2Mi': '100Mi' } } }, 'only beside a value for cpu or memory'],
  [{ resources: { limits: { 'hugepages-2Mi': '3Mi', cpu: 1 } } }, 'no whole number of pages'],
  [{ resources: { limits: { memory: '1Mi' } } }, 'too little to start a container'],
  [{ resources: { limits: { 'requests.example.com/gpu': 1 } } }, 'no node can offer'],
])('%j is refused', (task, message) => {
  const problems = problemsOf(configWith(runOf(task).tasks));
  expect(problems).toEqual([expect.stringContaining(message)]);
  expect(problems[0]).not.toContain('hunter2');
});

test('two tasks cannot check out into one folder at once', () => {
  const tasks = {
    first: TASK,
    test: { ...TASK, needs: ['first'], matrix: { A: ['1', '2'] }, checkout: { repo: REPO } },
  };
  expect(problemsOf(configWith(tasks))).toEqual([
    expect.stringContaining('test-1 and test-2 would check out into one folder'),
  ]);
});

test("the quota check counts a pool's overhead and the largest step", () => {
  const limits = (memory) => ({ limits: { memory } });
  const problems = (task) =>
    problemsOf(
      configWith(runOf({ resources: limits('900Mi'), ...task }).tasks, { quota: { 'requests.memory': '1Gi' } }),
    );
  expect(problems({})).toEqual([]);
  expect(problems({ pool: 'heavy' })).toEqual([expect.stringContaining("200Mi for its pool's overhead")]);
  expect(problems({ cmds: ['true', { run: 'true', resources: limits('2Gi') }] })).toEqual([
    expect.stringContaining('2Gi for its steps'),
  ]);
});

test.each([
  [{ env: { 'discovery.type': '1' } }, 'start the program in the line as env discovery.type=VALUE PROGRAM'],
  [{ secrets: [{ env: 'a-b', secret: 's', key: 'k' }] }, 'sh drops a-b'],
  [{ services: { db: { image: 'db:1', cmd: 'db', env: { 'a.b': '1' } } } }, 'sh drops a.b'],
  [{ env: { IFS: ':' } }, 'a shell sets IFS itself'],
  [{ env: { PATH: '/opt${PATH:+:$PATH}' } }, 'only $NAME and ${NAME} are filled in'],
  [{ services: { db: { image: 'db:1', env: { PATH: '/opt:$PATH' } } } }, 'write the whole value, or add cmd'],
  [{ retries: { onEviction: 2, onFailure: 1 } }, 'a Job has one counter for all causes'],
])('%j would not arrive as meant, and is refused', (task, message) => {
  expect(problemsOf(configWith(runOf(task).tasks))).toEqual([expect.stringContaining(message)]);
});

test.each([
  [{ env: { 'a.b': '1' }, cmds: [{ command: ['app'] }, '#!/bin/bash\napp', '#!/bin/perl\n1'] }],
  [{ services: { search: { image: 'search:1', env: { 'discovery.type': 'single-node' } } } }],
])('%j reaches its program, and passes', (task) => {
  expect(load(configWith(runOf(task).tasks)).warnings).toEqual([]);
});

test("a value that names its own variable builds on the task's and the image's, and any other is text", async () => {
  const spec = await pod({
    env: { PATH: '/task:$PATH', PRICE: '5 $EURO' },
    cmds: [{ run: 'true', env: { PATH: '~/bin:${PATH}' } }],
  });
  expect(named(spec, 'step-1').command).toContain('expand=PATH=$HOME/bin:/task:$PATH');
  expect(variables(named(spec, 'step-1'))).toEqual({ ...CONTEXT, PRICE: '5 $EURO' });
});

test.each([
  [{ PATH: '/opt:$PATH' }, 'write the whole value, or set it in the command'],
  [{ 'a.b': '1' }, 'sh drops a.b'],
])("a provider's variables %j are refused", (env, message) => {
  const providers = { vault: { ...MAIN.providers.vault, command: 'fetch "$1"', env } };
  expect(problemsOf(configOf({ main: { providers } }))).toEqual([expect.stringContaining(message)]);
});
