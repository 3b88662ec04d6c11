import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { shellLine } from '../../src/config/edit/arguments.js';
import { changeRunText } from '../../src/config/edit/run-text.js';
import { MAIN, repository, RUN } from '../support/repository.js';

const jobs = (space) => space.objects('dist/runs').filter(({ kind }) => kind === 'Job');
const stepOf = (job) => job.spec.template.spec.initContainers.at(-1);
const minutesToStartBy = (space) =>
  (Date.parse(jobs(space)[0].metadata.annotations['paddock.dev/start-by']) - Date.now()) / 60_000;

describe('run add', () => {
  test.each([
    [['ls | wc -l'], 'ls | wc -l'],
    [['grep', '--help', "it's", 'a|b', ''], `grep --help 'it'"'"'s' 'a|b' ''`],
    [['null'], 'null'],
  ])('gives the container the command %j', (words, line) => {
    const space = repository();
    expect(space.paddock('run', 'add', 'ana/007', '--image', 'busybox', '--', ...words).status).toBe(0);
    expect(stepOf(jobs(space)[0]).args).toEqual(['sh', '-ec', line]);
    expect(space.paddock('check').status).toBe(0);
  });

  test("keeps a file's comments and scalars, and sets the variables in every task", () => {
    const file = [
      '# The nightly build',
      'tasks:',
      '  build: # first',
      '    image: node:22',
      '    env: { VERSION: 1.20, AGENT: 007, COMMIT: none }',
      '    timeout: 10m',
      '    cmds: [make]',
      '  # second',
      '  test: { image: node:22, needs: [build], cmds: [make test] }',
    ];
    const space = repository({ 'build.yaml': `\ufeff${file.join('\r\n')}\r\n` });
    const variables = ['--env', 'COMMIT=0e12', '--env', 'FLAGS=a=b #c', '--env', 'NOTHING=null'];
    expect(space.paddock('run', 'add', 'ana/b-1', '--file', 'build.yaml', ...variables).status).toBe(0);

    expect(space.read('config/runs/ana/b-1.yaml').match(/# [\w ]+/g)).toEqual([
      '# The nightly build',
      '# first',
      '# second',
    ]);
    const set = { COMMIT: '0e12', FLAGS: 'a=b #c', NOTHING: 'null', PADDOCK_CALLER: 'ana', PADDOCK_RUN: 'b-1' };
    expect(
      jobs(space).map((job) => Object.fromEntries(stepOf(job).env.map(({ name, value }) => [name, value]))),
    ).toEqual([
      { ...set, VERSION: '1.20', AGENT: '007', PADDOCK_TASK: 'build' },
      { ...set, PADDOCK_TASK: 'test' },
    ]);
    // The sync, two waits of maxPending, and the first task's timeout.
    expect(minutesToStartBy(space)).toBeCloseTo(15 + 2 * 120 + 10, -1);
  });

  test("keeps a file's own startBy, unless --start-within replaces it", () => {
    const [kept, replaced] = [1, 2].map(() => repository({ 'run.yaml': `startBy: 2099-01-01T01:00:00+01:00\n${RUN}` }));
    kept.paddock('run', 'add', 'ana/one', '--file', 'run.yaml');
    expect(jobs(kept)[0].metadata.annotations['paddock.dev/start-by']).toBe('2099-01-01T00:00:00Z');
    replaced.paddock('run', 'add', 'ana/one', '--file', 'run.yaml', '--start-within', '30m');
    expect(minutesToStartBy(replaced)).toBeCloseTo(30, -1);
  });

  const ls = ['--image', 'busybox', '--', 'ls'];
  test.each([
    [['ana/taken', ...ls], 'config/runs/ana/taken.json declares the run ana/taken already'],
    [['anna/one', ...ls], 'no caller is named anna; did you mean ana?'],
    [['ana/../one', ...ls], 'write CALLER/RUN'],
    [['ana/One', ...ls], `the run's id "One" is not valid`],
    [['ana/one', '--image', 'busybox'], 'say what to run'],
    [['ana/one', '--file', 'typo.yaml', ...ls], 'cannot be used with'],
    [['ana/one', '--env', 'TOKEN', ...ls], 'write NAME=VALUE'],
    [['ana/one', '--file', 'absent.yaml'], 'absent.yaml:1:1 cannot be read'],
    [['ana/one', '--file', 'typo.yaml'], 'typo.yaml:3:1 '],
    [['ana/one', '--file', 'old.yaml'], 'old.yaml has the startBy 2020-01-01T00:00:00Z, which has passed'],
  ])('refuses %j and writes nothing', (args, message) => {
    const space = repository({
      'config/runs/ana/taken.json': JSON.stringify(parse(RUN)),
      'typo.yaml': `${RUN}volumScope: a\n`,
      'old.yaml': `${RUN}startBy: 2020-01-01T00:00:00Z\n`,
    });
    const before = space.files('.');
    expect(space.paddock('run', 'add', ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
    expect(space.files('.')).toEqual(before);
  });
});

test('a variable reaches tasks that share settings through anchors, and no service', () => {
  const text = `tasks:
  a: &base
    image: x
    cmds: [ls]
    env: &env { A: 01 }
    services: { db: { image: y, env: *env } }
  b: { <<: *base }
  c: *base
  d: { image: x, cmds: [ls], env: *env }
  e:
    image: x
    env:
    cmds: [ls]
`;
  const changed = changeRunText('run.yaml', text, {
    keys: { startBy: '2099-01-01T00:00:00Z' },
    variables: new Map([['B', '2']]),
  });
  const { tasks } = parse(changed, { schema: 'failsafe', merge: true });
  const both = { A: '01', B: '2' };
  expect(Object.values(tasks).map(({ env }) => env)).toEqual([both, both, both, both, { B: '2' }]);
  expect(tasks.a.services.db.env).toEqual({ A: '01' });
});

test('a shell hands on any argument vector unchanged', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab \'"\\$`*?~#;&|<>(){}[]!=\n\té-') });
  fc.assert(
    fc.property(fc.array(word, { minLength: 1 }), (words) => {
      const printed = execFileSync('sh', ['-ec', shellLine(['printf', '%s\\0', ...words])], { encoding: 'utf8' });
      expect(printed.split('\0').slice(0, -1)).toEqual(words);
    }),
    { seed: 6, numRuns: 60 },
  );
});

test('the self-test has no default host, and warns of what it leaves out', () => {
  const space = repository({ 'config/paddock.yaml': `${MAIN}networkPolicy: unenforced\n` });
  const selfTest = (...more) => space.paddock('run', 'add', 'ana/fence', '--self-test', ...more);
  expect(selfTest()).toMatchObject({ status: 2, stderr: expect.stringContaining('name one with --host') });
  expect(selfTest('--host', 'public.test')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('warning: the task none is left out'),
  });
});
