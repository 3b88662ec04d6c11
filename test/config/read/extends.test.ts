import { symlinkSync } from 'node:fs';
import { App } from 'cdk8s';
import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../../src/config/load.js';
import { Paddock } from '../../../src/index.js';
import { ARGOCD, ISSUER, load, problemsOf, render, runOf } from '../../support/config.js';
import { workspace } from '../../support/workspace.js';

const BASE = {
  argocd: ARGOCD,
  pools: { gpu: { nodeSelector: { gpu: 'a', zone: 'z' } }, old: {} },
  defaults: { issuer: ISSUER, quota: { pods: 5, 'requests.storage': '8Gi' }, imagePullSecrets: ['a', 'b'] },
  profiles: { ci: { maxRunningTasks: 3, maxPending: '1h' } },
  callers: { bo: { subject: 'bo', profiles: ['ci'] }, cy: { subject: 'cy' } },
};

const extending = (main = {}, files = {}) => ({
  'base/paddock.yaml': BASE,
  'base/callers/ana.yaml': { subject: 'ana', quota: { pods: 7 } },
  'config/paddock.yaml': { extends: '../base', ...main },
  ...files,
});
const names = (files) => load(files).callers.map(({ name }) => name);

test('gives the output of the same config written out', async () => {
  const merged = extending(
    {
      argocd: { path: 'eu/dist' },
      pools: { gpu: { nodeSelector: { gpu: 'b' } }, old: null },
      defaults: { quota: { 'requests.storage': null }, imagePullSecrets: ['c'] },
      profiles: { ci: { maxRunningTasks: 4 } },
      callers: { ana: { maxPending: '3h' }, cy: null, di: { subject: 'di' } },
    },
    { 'config/callers/bo.yaml': { volumeSize: '2Gi' } },
  );
  const writtenOut = {
    argocd: { ...ARGOCD, path: 'eu/dist' },
    pools: { gpu: { nodeSelector: { gpu: 'b', zone: 'z' } } },
    defaults: { issuer: ISSUER, quota: { pods: 5 }, imagePullSecrets: ['c'] },
    profiles: { ci: { maxRunningTasks: 4, maxPending: '1h' } },
    callers: {
      ana: { subject: 'ana', quota: { pods: 7 }, maxPending: '3h' },
      bo: { subject: 'bo', profiles: ['ci'], volumeSize: '2Gi' },
      di: { subject: 'di' },
    },
  };
  expect((await render(merged)).texts).toEqual((await render({ 'config/paddock.yaml': writtenOut })).texts);
});

test('inherits neither runs nor schedules', () => {
  const { runs } = load(
    extending(
      {},
      { 'base/runs/ana/a.yaml': runOf(), 'base/schedules/ana/s.yaml': '[', 'config/runs/ana/b.yaml': runOf() },
    ),
  );
  expect(runs.map(({ id }) => id)).toEqual(['b']);
});

test('follows a chain, in which null takes callers away and an empty key takes none', () => {
  const through = (middle, main) =>
    extending({ extends: '../middle', ...main }, { 'middle/paddock.yaml': { extends: '../base', ...middle } });
  expect(names(through({ callers: { bo: null } }, { callers: '' }))).toEqual(['ana', 'cy']);
  expect(names(through({ callers: null }, { callers: { bo: { subject: 'new' } } }))).toEqual(['bo']);
});

describe('refuses', () => {
  test.each([
    [{ 'base/callers/ana.yaml': 'subject: ana\nquota: { pods: x }\n' }, /^base\/callers\/ana.yaml:2:10 quota.pods/],
    [{ 'config/callers/ana.yaml': '\nquota: { secrets: x }\n' }, /^config\/callers\/ana.yaml:2:10 quota.secrets/],
    [
      {
        'base/paddock.yaml': `defaults: { issuer: '${ISSUER}' }\nargocd:\n  repoURL: nowhere\n`,
        'config/paddock.yaml': 'extends: ../base\nargocd: { path: eu }\n',
      },
      /^base\/paddock.yaml:3:3 argocd.repoURL/,
    ],
    [{ 'base/callers/bo.yaml': 'subject: b2\n', 'config/callers/bo.yaml': '' }, /bo is also declared at base/],
    [
      { 'config/paddock.yaml': 'extends: ../base\ncallers: { boo: null }\n' },
      /^config\/paddock.yaml:2:12 .*null removes nothing/,
    ],
    [
      { 'config/paddock.yaml': 'extends: ../base\ncallers: { bo: null }\n', 'config/callers/bo.yaml': 'subject: b2\n' },
      /bo is also declared at config\/paddock.yaml/,
    ],
    [{ 'config/paddock.yaml': 'extends: ../bsae\n' }, /^config\/paddock.yaml:1:1 extends: bsae is no folder with a/],
    [{ 'config/paddock.yaml': 'extends: ../base/paddock.yaml\n' }, /is no folder with a paddock.yaml/],
    [{ 'config/paddock.yaml': 'extends: /srv/base\n' }, /not be the same folder on every machine/],
    [{ 'config/paddock.yaml': 'extends: [../base]\n' }, /extends: is a list/],
    [{ 'config/paddock.yaml': 'extend: ../base\n' }, /did you mean extends\?/],
    [{ 'base/paddock.yaml': 'extends: ../config\n' }, /^base\/paddock.yaml:1:1 .*circle: config, base, config;/],
  ])('%j in its own file', (files, message) => {
    expect(problemsOf(extending({}, files))).toContainEqual(expect.stringMatching(message));
  });

  test('a circle through a link', () => {
    const space = workspace({ 'config/paddock.yaml': 'extends: again\n' });
    symlinkSync('.', space.path('config/again'));
    expect(() => loadConfig(space.path('config'))).toThrow('in a circle');
  });

  test('to write into the base', () => {
    expect(workspace(extending()).paddock('synth', '--out', 'base')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('is where the config is read from'),
    });
  });
});

test('the library reads it as the command does', () => {
  const space = workspace(extending()).synth();
  Paddock.fromConfig(new App(), 'paddock', space.path('config')).write(space.path('library'));
  expect(space.files('library')).toEqual({ ...space.files(), '.written-by-a-program': expect.any(String) });
});

test('the editing commands say that a caller is inherited, and never touch the base', () => {
  const space = workspace(extending({}, { 'config/callers/bo.yaml': { volumeSize: '2Gi' } })).synth();
  const before = space.files('.');
  for (const [args, start] of [
    [['add', 'ana', '--subject', 'x'], /^base\/callers\/ana.yaml:1:1 config inherits the caller ana/],
    [['remove', 'bo'], /^base\/paddock.yaml:\d+:3 config inherits the caller bo.*"bo: null"/],
  ]) {
    expect(space.paddock('caller', ...args)).toMatchObject({ status: 2, stderr: expect.stringMatching(start) });
  }
  expect(space.paddock('caller', 'add', 'di', '--subject', 'di').status).toBe(0);
  expect(space.paddock('caller', 'remove', 'di').status).toBe(0);
  expect(space.files('.')).toEqual(before);
});

test("a schedule in a base is refused, unless that base is a cluster's own config", () => {
  const space = workspace({
    '.git/HEAD': '',
    'base/paddock.yaml': {
      argocd: { ...ARGOCD, path: 'base-dist' },
      callers: { ana: { issuer: ISSUER, subject: 'a' } },
    },
    'base/schedules/ana/nightly.yaml': { schedule: '@daily', task: { image: 'busybox', cmds: ['date'] } },
    'config/paddock.yaml': { extends: '../base', argocd: { path: 'dist' } },
  });
  expect(space.paddock('synth')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^base\/schedules\/ana\/nightly.yaml:1:1 .* are not inherited; move it to config/),
  });
  expect(space.paddock('synth', '--config', 'base', '--out', 'base-dist').status).toBe(0);
  expect(space.paddock('synth').status).toBe(0);
});
