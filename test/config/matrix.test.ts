import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { configOf, load, problemsOf, runOf } from '../support/config.js';

const X = '${{ matrix.X }}';
const ana = { artifactStore: { url: 's3://builds' } };
const configWith = (task, values) => configOf({ ana, runs: { job: runOf({ matrix: { X: values }, ...task }) } });
const filled = (task, value) => load(configWith(task, [value])).runs[0].tasks[0];

test('a value is filled into every text that is no shell line', () => {
  const task = {
    env: { URL: `${X}://db`, [`HAS_${X}`]: '1' },
    checkout: { repo: `https://git.example.com/${X}.git`, ref: `release/${X}`, path: X },
    cmds: [{ command: ['make', X], workingDir: X, env: { OWN: X } }],
    services: { db: { image: `${X}:1`, args: [`--${X}`], env: { KIND: X }, healthcheck: `${X}_isready` } },
    keep: [{ path: `/cache/${X}` }],
    scratch: { [`/scratch/${X}`]: '1Gi' },
    skipIfUnchanged: [`${X}.lock`],
    artifacts: { paths: [`${X}/`, `!${X}/.env`] },
  };
  expect(filled(task, 'pg')).toMatchObject({
    env: { URL: 'pg://db', HAS_pg: '1', X: 'pg' },
    checkout: { repo: 'https://git.example.com/pg.git', ref: 'release/pg', path: 'pg' },
    steps: [{ command: ['make', 'pg'], workingDir: '/workspace/pg', env: { OWN: 'pg' } }],
    services: [{ image: 'pg:1', args: ['--pg'], env: { KIND: 'pg' }, healthcheck: 'pg_isready' }],
    keep: [{ path: '/cache/pg' }],
    scratch: [{ path: '/scratch/pg' }],
    skipIfUnchanged: { files: ['pg.lock'] },
    artifacts: { paths: ['pg'], excluded: ['pg/.env'] },
  });
});

test('a value may be a number or a duration, and is not filled in twice', () => {
  expect(filled({ timeout: `${X}m`, user: X }, '7')).toMatchObject({ timeout: 420, user: { uid: 7 } });
  expect(filled({ env: { A: X } }, '$& ${{ matrix.Y }}').env.A).toBe('$& ${{ matrix.Y }}');
});

test('tasks whose needs have a value wait for those of every value', () => {
  const task = runOf().tasks.go;
  const tasks = { a: task, b: { ...task, needs: ['a'] }, go: { ...task, matrix: { X: ['a', 'b'] }, needs: [X] } };
  expect(load(configOf({ runs: { job: { tasks } } })).runs[0].tasks.slice(2)).toMatchObject([
    { name: 'go-a', needs: ['a'], depth: 2 },
    { name: 'go-b', needs: ['b'], depth: 2 },
  ]);
});

test("without a matrix, a variable's braces are text", () => {
  expect(filled({ matrix: undefined, env: { TITLE: X } }, '').env).toEqual({ TITLE: X });
});

test.each([
  [{ checkout: { repo: 'https://git.example.com/a', ref: X } }, '--upload-pack=x', 'checkout.ref: "--upload-pack=x"'],
  [{ artifacts: { paths: [`${X}/x`] } }, '..', 'artifacts.paths[0]: "../x" is outside /workspace'],
  [{ keep: [{ path: X }] }, '/proc', 'cannot be mounted over'],
  [{ keep: [{ path: X }, { path: 'b' }] }, 'b', '/workspace/b is set twice'],
  [{ env: { [X]: '1', B: '2' } }, 'B', 'the key B occurs twice'],
  [{ env: { A: '${{ matrix.Y }}' } }, 'b', "env.A: the task's matrix has no Y"],
  [{ cmds: [`echo ${X}`] }, 'b', 'not filled into a shell line; read the variable $X'],
  [{ cmds: [{ run: `#!/bin/bash\necho ${X}` }] }, 'b', 'read the variable $X'],
  [{ services: { db: { image: 'db:1', cmd: `db ${X}` } } }, 'b', "in the service's env, and read the variable $X"],
  [{ matrix: undefined, artifacts: { paths: [X] } }, 'b', 'the task has no matrix; add matrix'],
])('%j is refused with the value %s', (task, value, message) => {
  expect(problemsOf(configWith(task, ['a', value]))).toEqual([expect.stringContaining(message)]);
});

describe.each([
  [`printf '[%s]' a${X}b`],
  [`printf '[%s]' "a${X}b"`],
  [`printf '[%s]' 'a${X}b'`],
  [`: "it's" \\' # it's\nprintf '[%s]' "$(printf %s a${X}b)"`],
])('in the healthcheck %j', (healthcheck) => {
  test.each(['plain', '', `*  '; echo code; '"; $(echo code) \`echo code\` \\`])('%j stays text', (value) => {
    const [service] = filled({ services: { db: { image: 'db:1', healthcheck } } }, value).services;
    for (const [program, ...shell] of [['sh'], ['busybox', 'sh']]) {
      expect(execFileSync(program, [...shell, '-ec', service.healthcheck], { encoding: 'utf8' })).toBe(`[a${value}b]`);
    }
  });
});
