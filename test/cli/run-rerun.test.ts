import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { rerunId } from '../../src/config/edit/runs.js';
import { repository } from '../support/repository.js';

const BUILD = `tasks:
  one: &task
    image: node:22 # pinned
    checkout: { repo: https://git.example.com/shop.git, ref: main }
    cmds: [make]
  two: *task
  plain: { image: node:22, cmds: [make] }
`;

test('run add --ref fills in every checkout, as typed', () => {
  const space = repository({ 'build.yaml': BUILD });
  expect(space.paddock('run', 'add', 'ana/build', '--file', 'build.yaml', '--ref', '0e12345').status).toBe(0);
  const { tasks } = parse(space.read('config/runs/ana/build.yaml'), { merge: true });
  expect(Object.values(tasks).map(({ checkout }) => checkout?.ref)).toEqual(['0e12345', '0e12345', undefined]);
});

test('--ref is refused where it would do nothing', () => {
  const { status, stderr } = repository().paddock('run', 'add', 'ana/a', '--image', 'a', '--ref', 'main', '--', 'true');
  expect([status, stderr]).toEqual([2, expect.stringContaining('no task of the run has a checkout')]);
});

test('run rerun adds the same run with a new id and a new startBy, and leaves the old one', () => {
  const old = `${BUILD}startBy: 2020-01-01T00:00:00Z\n`;
  const space = repository({ 'config/runs/ana/build.yaml': old });
  const [, id] = /^ana\/(build-r\w{6}) runs once/m.exec(space.paddock('run', 'rerun', 'ana/build').stdout);

  const text = space.read(`config/runs/ana/${id}.yaml`);
  expect([parse(text).tasks, text.includes('# pinned')]).toEqual([parse(old).tasks, true]);
  expect(Date.parse(parse(text).startBy)).toBeGreaterThan(Date.now());
  expect(space.read('config/runs/ana/build.yaml')).toBe(old);
  expect(space.paddock('run', 'rerun', 'ana/build', '--id', id)).toMatchObject({ status: 2 });
});

test('the id of a rerun neither grows nor passes 63 characters', () => {
  const now = 1_800_000_000;
  expect(rerunId(rerunId('build', now), now + 1)).toBe('build-rtro8w1');
  expect(rerunId('a'.repeat(63), now)).toHaveLength(63);
});

test.each(['api-release', 'db-restore', 'go-runtime'])('a rerun of %s keeps the last word', (id) => {
  expect(rerunId(id, 1_800_000_000)).toBe(`${id}-rtro8w0`);
});
