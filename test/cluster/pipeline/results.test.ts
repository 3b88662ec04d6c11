// Runs whose result depends on what no step asks for: its own files, a failing pipe, a kill for memory, a missing Job.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { PROJECT } from '../../support/workspace.js';
import { BUSYBOX } from '../support/installation.js';
import { apply, eventually } from '../support/kubectl.js';
import { endings, GIT_TOKEN, PipelineInstallation, Repository, visible } from '../support/pipeline.js';
import { findings, interval, task } from '../support/probes.js';

const paddock = new PipelineInstallation('results');
const [shop, ana] = ['shop', 'ana'].map((subject) => paddock.namespaceOf(subject));
const source = new Repository('results/shop.git');
const BUILDS = Array.from({ length: 10 }, (_, index) => `build-${index}`);

/** Each build's commit has a package of its own, which npm copies into node_modules. */
const commitOf = (id) => {
  const manifest = { name: 'shop', dependencies: { owner: 'file:owner' } };
  return source.commit({
    'package.json': JSON.stringify({ ...manifest, scripts: { test: 'echo installed=$(cat node_modules/owner/id)' } }),
    'package-lock.json': JSON.stringify({
      lockfileVersion: 3,
      packages: { '': manifest, 'node_modules/owner': { version: '1.0.0', resolved: 'file:owner' } },
    }),
    '.npmrc': 'audit=false\nfund=false\nupdate-notifier=false\ninstall-links=true\n',
    'owner/package.json': JSON.stringify({ name: 'owner', version: '1.0.0' }),
    'owner/id': id,
  });
};

/** The README's first run, with the lab's git server and a stand-in for its database. */
function readmeRun(id) {
  const run = parse(/```yaml\n(.*?)```/s.exec(readFileSync(join(PROJECT, 'README.md'), 'utf8'))[1]);
  const { install, test: tests } = run.tasks;
  Object.assign(install.checkout, { repo: source.url, ref: commitOf(id) });
  install.network.allow = ['public.test'];
  Object.assign(tests.services.db, { image: BUSYBOX, cmd: 'exec httpd -f -p 5432 -h /tmp' });
  return run;
}

const small = { resources: { limits: { memory: '64Mi' } } };
const SINGLE = {
  'pipe-busybox': task('false | cat'),
  'pipe-dash': task('false | cat', { image: 'lab.test/dash:1' }),
  'pipe-debian': task('false | cat', { image: 'lab.test/debian:1' }),
  shebang: task('#!/bin/busybox sh\nfalse\ntrue'),
  'memory-ignored': task(['tail /dev/zero || true', 'echo second'], small),
  'memory-tidy': task(['exec tail /dev/zero', { run: 'echo tidy', when: 'always' }], small),
  stranger: task(
    [
      'touch "$HOME/.toolrc"; mkdir .gradle/daemon /scratch/a/beside "$HOME/.cache/other"',
      'echo path=$PATH; sh -c "true &"; sleep 1; echo zombies=$(ps -o stat | grep -c Z || true)',
    ],
    {
      user: 1234,
      env: { PATH: '/opt/bin:$PATH' },
      keep: [{ path: '.gradle/caches' }],
      scratch: { '/scratch': '1Mi', '/scratch/a/b': '1Mi', '/tmp/.cache/pip': '1Mi' },
    },
  ),
  healthy: task('true', {
    network: { allow: ['public.test'] },
    services: {
      api: {
        image: BUSYBOX,
        cmd: 'echo up >/tmp/index.html; exec httpd -f -p 127.0.0.1:8080 -h /tmp',
        healthcheck: 'wget -qO- http://127.0.0.1:8080/',
      },
    },
  }),
};

const keeping = (name) => task(`echo ${name} >out/${name}`, { keep: [{ path: 'out' }] });
const MERGED = {
  left: keeping('left'),
  right: keeping('right'),
  join: task('cat out/*', { needs: ['left', 'right'] }),
};

beforeAll(async () => {
  paddock.configure({
    callers: { shop: { subject: 'shop', maxRunningTasks: 10 }, ana: { subject: 'ana', maxRunningTasks: 20 } },
  });
  paddock.write({
    ...Object.fromEntries(BUILDS.map((id) => [`config/runs/shop/${id}.yaml`, readmeRun(id)])),
    'config/runs/ana/single.yaml': { tasks: SINGLE },
    'config/runs/ana/merged.yaml': { volumeScope: 'merged', tasks: MERGED },
    'config/runs/ana/on-claim.yaml': {
      volumeScope: 'on-claim',
      workspace: { claim: 'home', subPath: 'a' },
      tasks: MERGED,
    },
    'config/runs/ana/gap.yaml': {
      tasks: { build: task('true'), scan: task('true'), deploy: task('echo deployed', { needs: ['build', 'scan'] }) },
    },
  });
  paddock.synth().write({ [`dist/runs/${ana}/gap/task-scan.yaml`]: null });
  paddock.git('add', '-A');
  paddock.git('commit', '-q', '-m', 'Without one Job');
  paddock.git('push', '-q', 'origin', 'main');
  paddock.bootstrap();
  await paddock.addSecrets(shop, { 'shop-git': GIT_TOKEN });
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await eventually(() =>
    apply({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'home', namespace: ana }, spec }),
  );
});

afterAll(() => {
  paddock.remove();
  source.remove();
});

const single = (name) => paddock.ended(ana, 'single', name);

test.each(['pipe-busybox', 'pipe-dash', 'pipe-debian', 'shebang'])('the step of %s fails', async (name) => {
  const ended = await single(name);
  expect([ended.succeeded, endings(ended.pod)['step-1']?.exitCode], visible(ended)).toEqual([false, 1]);
});

test.each(['memory-ignored', 'memory-tidy'])('%s fails at once, as out of memory', async (name) => {
  const { succeeded, pod, logs } = await single(name);
  expect([succeeded, pod.status.reason, logs['step-2']]).toEqual([false, undefined, undefined]);
  expect(endings(pod)['step-1'].exitCode).toBe(137);
});

test('a user that the image does not know has a home, its PATH, and room beside nested folders', async () => {
  const ended = await single('stranger');
  expect(ended.succeeded, visible(ended)).toBe(true);
  expect(findings(ended.logs['step-2'])).toEqual({
    path: '/opt/bin:/usr/local/bin:/usr/sbin:/usr/bin:/bin',
    zombies: '0',
  });
});

test("a healthcheck with BusyBox's wget passes under an allow list", async () => {
  expect((await single('healthy')).succeeded).toBe(true);
});

describe('a task with needs', () => {
  test.each(['merged', 'on-claim'])('gets the files of both that keep one folder, in the run %s', async (run) => {
    const ended = await paddock.ended(ana, run, 'join');
    expect(ended.logs['step-1'], visible(ended)).toBe('left\nright\n');
  });

  test('does not start where the Job of one is missing', async () => {
    const { succeeded, pod, logs } = await paddock.ended(ana, 'gap', 'deploy');
    expect([succeeded, logs['step-1']]).toEqual([false, undefined]);
    expect(endings(pod).workspace.message).toContain('it needs scan, which has not succeeded');
  });

  test("tests its own install, in each of ten overlapping runs of the README's example", async () => {
    const runs = [];
    for (const id of BUILDS) {
      const install = await paddock.ended(shop, id, 'install');
      expect(install.succeeded, visible(install)).toBe(true);
      runs.push({ install, tests: await paddock.ended(shop, id, 'test') });
    }
    expect(runs.map(({ tests }) => findings(tests.logs['step-1']).installed)).toEqual(BUILDS);

    // Another run did use the kept folder between the two tasks of one.
    const installs = runs.map(({ install }) => interval(install.pod, 'step-1'));
    const cameBetween = runs.some(({ tests }, index) =>
      installs.some(({ start }) => start > installs[index].start && start <= interval(tests.pod, 'step-1').end),
    );
    expect(cameBetween).toBe(true);
  });
});
