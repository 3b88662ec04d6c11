import { describe, expect, test } from 'vitest';
import { withoutEntry } from '../../src/config/edit/without-entry.js';
import { MAIN, repository, RUN } from '../support/repository.js';

describe('caller add', () => {
  test('keeps the subject as typed, and leaves the output in step', () => {
    const space = repository();
    const { status, stdout } = space.paddock(
      'caller',
      'add',
      'bo',
      '--issuer',
      'https://login.example.com',
      '--subject',
      '00417',
    );
    expect(status).toBe(0);
    // printf 'https://login.example.com\0%s' 00417 | sha256sum
    expect(stdout).toContain('bo gets the namespace paddock-56e87625cc5d403e');
    expect(space.read('config/paddock.yaml')).toBe(MAIN);
    expect(space.paddock('check').status).toBe(0);
  });

  test.each([
    [['ana', '--subject', 'other'], 'declares the caller ana already'],
    [['bo', '--subject', 'ana'], 'has the same issuer and subject as ana'],
    [['../bo', '--subject', 'bo'], 'the name "../bo" is not valid'],
    [['bo', '--subject', ''], '--subject is empty'],
    [['bo', '--subject', 'bo', '--profile', 'ci'], 'no profile is named ci'],
  ])('refuses %j and writes nothing', (args, message) => {
    const space = repository();
    const before = space.files('.');
    expect(space.paddock('caller', 'add', ...args)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
    expect(space.files('.')).toEqual(before);
  });
});

describe('caller remove', () => {
  test("takes its runs and schedules too, and nobody else's", () => {
    const others = { 'config/callers/bo.yaml': 'subject: bo\n', 'config/runs/bo/one.yaml': RUN };
    const space = repository({
      ...others,
      'config/schedules/ana/daily.yaml': { schedule: '@daily', task: { image: 'a', cmds: ['ls'] } },
      'config/runs/ana/one.yaml': RUN,
      'config/runs/ana/two.yml': RUN,
    }).synth();
    expect(space.paddock('caller', 'remove', 'ana')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('paddock caller purge paddock-'),
    });
    expect(space.files('.')).toEqual(
      repository({ ...others, 'config/callers/ana.yaml': null })
        .synth()
        .files('.'),
    );
  });

  test('cuts a caller out of paddock.yaml, and keeps its line ends', () => {
    const crlf = (text) => text.replaceAll('\n', '\r\n');
    const space = repository({
      'config/paddock.yaml': crlf(`${MAIN}callers:\n  bo: { subject: bo }\n  cy: { subject: 007 }\n`),
    });
    expect(space.paddock('caller', 'remove', 'bo').status).toBe(0);
    expect(space.read('config/paddock.yaml')).toBe(crlf(`${MAIN}callers:\n  cy: { subject: 007 }\n`));
  });

  test('names the own objects that Argo CD then deletes', () => {
    const pg = { apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster' };
    const settings = { apiVersion: 'v1', kind: 'ConfigMap' };
    const metadata = { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false' } };
    const space = repository({
      'config/callers/ana.yaml': { subject: 'ana', objects: { pg, settings, safe: { ...settings, metadata } } },
    });
    expect(space.synth().paddock('caller', 'remove', 'ana').stdout).toContain(
      'which hold no data: ConfigMap settings.\n',
    );
  });

  test('suggests the caller that was meant', () => {
    expect(repository().paddock('caller', 'remove', 'anna')).toMatchObject({
      status: 2,
      stderr: 'no caller is named anna; did you mean ana?\n',
    });
  });
});

describe('cutting an entry', () => {
  const cut = (text) => withoutEntry('paddock.yaml', text, 'callers', 'bo');

  test.each([
    [
      'between comments',
      '# Top\ncallers:\n    # The team\n    bo:\n        subject: bo # own\n        profiles:\n        - ci\n\n    # About cy\n    cy: {subject:   1.20}\n',
      '# Top\ncallers:\n    # The team\n\n    # About cy\n    cy: {subject:   1.20}\n',
    ],
    [
      'that is the only one',
      'callers:\n  bo:\n    subject: bo\n# Pools\npools: {}\n',
      'callers:\n# Pools\npools: {}\n',
    ],
    [
      'at an end with no line break',
      'callers:\n  al: { subject: a }\n  bo:\n    subject: bo',
      'callers:\n  al: { subject: a }\n',
    ],
    [
      'that ends in a block of text',
      'callers:\n  bo:\n    subject: |\n      bo\n  cy: { subject: c }\n',
      'callers:\n  cy: { subject: c }\n',
    ],
    [
      'first in JSON',
      '{"callers": {"bo": {"subject": "b"}, "cy": {"subject": "c"}}}',
      '{"callers": {"cy": {"subject": "c"}}}',
    ],
    [
      'last in JSON',
      '{"callers": {\n "al": {"subject": "a"},\n "bo": {"subject": "b"}\n}}',
      '{"callers": {\n "al": {"subject": "a"}\n}}',
    ],
  ])('%s leaves every other byte', (_where, before, after) => {
    expect(cut(before)).toBe(after);
  });

  test.each([
    'callers:\n  bo: { subject: bo, quota: &q { pods: 1 } }\n  cy: { subject: cy, quota: *q }\n',
    'defaults: { quota: &q { pods: 9 } }\ncallers:\n  bo: { subject: bo, quota: &q { pods: 1 } }\n  cy: { subject: cy, quota: *q }\n',
    'callers:\n  <<: { bo: { subject: bo } }\n',
  ])('is refused where it would change something else, or nothing: %j', (text) => {
    expect(() => cut(text)).toThrow(/^paddock.yaml:\d:\d+ bo shares an anchor/);
  });
});
