import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT } from '../support/workspace.js';
import { page, PAGES } from './pages.js';

const TOP_PAGES = readdirSync(PROJECT).filter((name) => name.endsWith('.md') && name !== 'README.md');

const prose = (path) => page(path).replace(/^( *)```[^]*?^\1```/gm, '');

/** As GitHub makes them: the second heading with the same text gets `-1`. */
function anchorsOf(path) {
  const names = [...prose(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((each) => each === name).length;
    return earlier === 0 ? name : `${name}-${earlier}`;
  });
}

function linksOf(path) {
  return [...prose(path).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
    target: file ? join(dirname(path), file) : path,
    anchor,
  }));
}

const isBroken = ({ target, anchor }) =>
  !existsSync(join(PROJECT, target)) || (anchor && !anchorsOf(target).includes(anchor));

test('every link leads to a file and a heading', () => {
  const broken = [...PAGES, ...TOP_PAGES].flatMap((path) =>
    linksOf(path)
      .filter(isBroken)
      .map(({ target, anchor }) => `${path}: ${target}#${anchor}`),
  );
  expect(broken).toEqual([]);
});

test('every page that the code, its messages and the templates name exists', () => {
  const search = ['grep', '-oE', String.raw`docs/[a-z/-]+\.md(#[a-z-]+)?`, '--', 'src', 'templates', 'test/lab'];
  const named = execFileSync('git', search, { cwd: PROJECT, encoding: 'utf8' }).trim().split('\n');
  const broken = named.filter((line) => {
    const [, target, anchor] = line.split(/[:#]/);
    return isBroken({ target, anchor });
  });
  expect(broken).toEqual([]);
});

test("every page is listed in the README or in the reference's own", () => {
  const listed = ['README.md', 'docs/reference/README.md'].flatMap(linksOf).map(({ target }) => target);
  expect(PAGES.slice(1).filter((path) => !listed.includes(path))).toEqual([]);
});
