// The manual against the example, and against itself.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { configOf, load } from '../support/config.js';
import { PROJECT, readTree } from '../support/workspace.js';
import { blocks, page, PAGES } from './pages.js';

test("the README's caller is the example's, and its run works for that caller", () => {
  const [build, shopCi] = blocks('README.md', 'yaml');
  expect(shopCi).toBe(`# config/callers/shop-ci.yaml\n${page('config/callers/shop-ci.yaml')}`);
  const { runs, warnings } = load({
    'config/paddock.yaml': page('config/paddock.yaml'),
    'config/callers/shop-ci.yaml': shopCi,
    'config/runs/shop-ci/build.yaml': build,
  });
  expect([runs[0].tasks.map(({ name }) => name), warnings]).toEqual([['install', 'test'], []]);
});

test('the examples of docs/lasting.md work together', () => {
  const [nightly, ...others] = blocks('docs/lasting.md', 'yaml');
  const [services, objects, pools] = others.map((text) => parse(text));
  const { callers, schedules, warnings } = load({
    ...configOf({ main: { networkPolicy: 'enforced', ...pools }, ana: { ...services, ...objects } }),
    'config/schedules/ana/nightly.yaml': nightly,
  });
  expect(schedules[0].tasks[0].pool.podPatch.priorityClassName).toBe('low');
  expect([callers[0].services[0].name, callers[0].objects[0].name, warnings]).toEqual(['db', 'shop-git', []]);
});

test('the sample report stands once', () => {
  expect(PAGES.filter((path) => page(path).includes('<!-- report -->'))).toEqual(['docs/review.md']);
});

test('the example of docs/runs.md, with its provider, makes three tasks', () => {
  const [run, ...others] = blocks('docs/runs.md', 'yaml');
  const providers = others.find((text) => text.includes('\nproviders:'));
  const ana = { allowedProviders: ['vault'], artifactStore: { url: 's3://builds' } };
  const { runs, warnings } = load(configOf({ main: parse(providers), ana, runs: { build: run } }));
  expect([runs[0].tasks.map(({ name }) => name), warnings]).toEqual([['install', 'test-20', 'test-22'], []]);
});

test('the files that the README lists are in the output', () => {
  const listed = [...page('README.md').matchAll(/^dist\/(\S+)/gm)].flatMap(([, path]) => {
    const [, start, choices = '', end = ''] = /^([^{]*)(?:\{(.*)\}(.*))?$/.exec(path);
    return choices.split(',').map((choice) => start + choice + end);
  });
  expect(listed.length).toBeGreaterThan(0);
  expect(Object.keys(readTree(join(PROJECT, 'dist')))).toEqual(expect.arrayContaining(listed));
});

test('every link leads to a page and a heading, and the README lists every page', () => {
  const anchorsOf = (path) =>
    [...page(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((path) =>
    [...page(path).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(path), file) : path;
      return existsSync(join(PROJECT, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : `${path}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(PAGES.slice(1).filter((path) => !page('README.md').includes(`](${path})`))).toEqual([]);
});
