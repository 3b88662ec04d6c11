import fc from 'fast-check';
import { expect, test } from 'vitest';
import { entriesOf } from '../../../src/review/diff/change.js';
import { listed, say } from '../../../src/review/phrase.js';
import { changesText } from '../../../src/review/report/changes.js';
import { changesMarkdown } from '../../../src/review/report/markdown.js';

const change = (effect, value, more = {}) => ({
  area: 'access',
  effect,
  text: say`${value} gains it`,
  callers: ['ana'],
  ...more,
});
const render = (...changes) => changesMarkdown(entriesOf(changes));
const link = (peer) => ({ link: { pods: 'open pods', peer, inbound: false, ports: 'TCP 443' } });

/** CommonMark: a span ends at the next run of exactly as many backticks. */
const outsideCodeSpans = (line) => line.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '_');

test('the verdict comes first, then widening and destruction, and the rest is folded', () => {
  const report = render(
    change('neutral', 'n'),
    change('narrow', 'less'),
    change('destroy', 'gone'),
    change('widen', 'more', link('10.0.0.0/8')),
  );
  const order = [
    '## This change widens access and takes data or work out of git',
    '`more`',
    '`gone`',
    '```mermaid',
    '<details>',
    '`less`',
    '`n`',
    '</details>',
  ];
  const places = order.map((text) => report.indexOf(text));
  expect(places[0]).toBe(0);
  expect(places).toEqual(places.toSorted((a, b) => a - b));
});

test('a harmless change, and none at all, say so', () => {
  expect(render(change('narrow', 'x'))).not.toContain('<details>');
  expect(render(change('narrow', 'x'))).toMatch(/^## Nothing widens, is destroyed or runs again\n/);
  expect(render()).toBe('## Nothing changes in meaning');
});

const hostile = fc
  .array(
    fc.constantFrom(
      '`',
      '``',
      '`'.repeat(100),
      '@org/team',
      '#1',
      '</details>',
      '<img src=x>',
      '[a](http://b)',
      '\n',
      '\n# ',
      '\r',
      '\\',
      '|',
      '"]',
      '%%',
      '\x1b[2J',
      '\x9b',
      '\u202e',
      ':tada:',
      ' ',
      'a',
    ),
    { maxLength: 6 },
  )
  .map((parts) => parts.join(''));

test('no name or subject gets out of its code span or its label', () => {
  const skeleton = (value) => {
    const lines = render(change('widen', value, { callers: [value], details: [say`${value}`], ...link(value) })).split(
      '\n',
    );
    return lines.map((line) =>
      line.startsWith('- ') ? outsideCodeSpans(line) : line.replace(/"(?:[\w .,:/=()?-]|#\d+;|<br>)*"/g, '""'),
    );
  };
  fc.assert(
    fc.property(hostile, (value) => void expect(skeleton(value)).toEqual(skeleton('plain'))),
    { numRuns: 500, seed: 5 },
  );
});

test('no value gets out of its cell', () => {
  const skeleton = (value) =>
    render(change('widen', 'x', { rows: [{ label: 'Access', items: [say`${value}`, say`${value}`] }] }))
      .split('\n')
      .map((line) => line.split('|').map(outsideCodeSpans));
  expect(skeleton('plain').at(-1)).toEqual(['  ', ' Access ', ' _<br>_ ', '']);
  fc.assert(
    fc.property(hostile, (value) => void expect(skeleton(value)).toEqual(skeleton('plain'))),
    { numRuns: 500, seed: 5 },
  );
});

test('no name or subject drives the terminal', () => {
  const value = 'a\x1b[2J\x9b\u202e\r\nb';
  const text = changesText(entriesOf([change('widen', value, { details: [say`${value}`] })]), (_colour, own) => own);
  expect(text).not.toMatch(/[\x1b\x9b\u202e\r]/);
  expect(text).toContain('a\\u001b[2J\\u009b\\u202e\\u000d\\u000ab gains it');
});

test('a flood of huge changes stays within a comment, keeps each grave effect, and says what it left out', () => {
  const huge = (index) => `${index}${'\x01語`'.repeat(400)}`;
  const names = Array.from({ length: 50 }, (_, index) => huge(index));
  const flood = Array.from({ length: 2000 }, (_, index) =>
    change('widen', '', { text: say`${index} ${listed(names)}`, callers: names, ...link(huge(index)) }),
  );
  const report = render(...flood, change('destroy', 'the-claim'), change('narrow', 'less'));
  const shown = report.split('\n').filter((line) => line.startsWith('- ')).length;
  expect(Buffer.byteLength(report)).toBeLessThan(64_000);
  expect(report).toContain('`the-claim`');
  expect(report).toContain(`Left out for length: ${2002 - shown} changes (${2001 - shown} widen, 1 narrow)`);
  expect(report).toContain('(cut short)');
  expect(report).toContain('The picture leaves out 1992 more changed connections');
});
