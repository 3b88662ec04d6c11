import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readManifests } from '../../src/manifests/manifest.js';
import { parseDocuments } from '../../src/manifests/yaml.js';
import { fileOf } from '../review/support/manifests.js';

const parse = (text) => parseDocuments(Buffer.from(text), 'f.yaml');
const TEXT = '# Generated\n---\na: |\n  one\n  two\n--- # next\n\nb: é\n---\n';

test.each([
  ['as it is', TEXT],
  ['with CRLF', TEXT.replaceAll('\n', '\r\n')],
  ['with a byte-order mark', `\ufeff${TEXT}`],
  ['in UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['in big-endian UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
])('a file gives its documents and their lines %s', (_name, content) => {
  expect(parse(content)).toEqual([
    { value: { a: 'one\ntwo\n' }, line: 3 },
    { value: { b: 'é' }, line: 8 },
  ]);
});

test.each([
  ['[no, On, y, ~]', [false, true, true, null]],
  ['[0443, 0x1F, 1_000, 1e3, 0.5]', [291, 31, 1000, 1000, 0.5]],
  ['[2027-01-31, 1:30, "no", 8Gi, 10.0.0.0/8]', ['2027-01-31', '1:30', 'no', '8Gi', '10.0.0.0/8']],
])('plain scalars are read as Kubernetes reads them: %s', (text, values) => {
  expect(parse(text)[0].value).toEqual(values);
});

test('anchors and merge keys are applied, and a quoted "<<" is a key like any other', () => {
  const [{ value }] = parse('a: &a {x: 1, z: 1}\nb: {<<: [*a, {x: 2, w: 2}], z: 3}\nc: {"<<": *a}');
  expect(value).toMatchObject({ b: { x: 1, z: 3, w: 2 }, c: { '<<': { x: 1, z: 1 } } });
});

test('documents that differ only in their namespace keep their own, wherever it stands', () => {
  const [a, b] = ['paddock-000000000000000a', 'paddock-000000000000000b'];
  const values = (text) => [a, b].map((namespace) => parse(text.replaceAll('NS', namespace))[0].value);
  expect(values('metadata:\n  namespace: NS\n')).toEqual([a, b].map((namespace) => ({ metadata: { namespace } })));
  expect(values('note: |\n  namespace: NS\n')).toEqual(
    [a, b].map((namespace) => ({ note: `namespace: ${namespace}\n` })),
  );
  expect(values('metadata: &m\n  namespace: NS\ncopy: *m\n').map(({ copy }) => copy.namespace)).toEqual([a, b]);
});

test.each([
  ['a map that is read entry by entry', 'metadata', ''],
  ['a list that is read item by item', 'egress', '  - a: 1\n'],
])('%s gives what a parse of the whole gives', (_name, key, first) => {
  const entries = 'metadata:,spec:,labels:,a: 1,b: x,on: y,a: |,b: >+,c: "x,d: x",e: [x,f: x],g: &g x,h: *g'.split(',');
  const others = ['x', '- x', '- a: 1', '"a": 2', '<<: {a: 3}', '? x', ': x', '...', '# x', '', '__proto__: x'];
  const items = first ? ['- "x', '- |+', '- [x', '- &g x', '- *g'] : [];
  const line = fc.tuple(
    fc.constantFrom('', '', '  ', '  ', '    ', ' '),
    fc.constantFrom(...entries, ...others, ...items),
  );
  const outcome = (text) => {
    try {
      return parse(text)[0].value;
    } catch {
      return 'refused';
    }
  };
  let sound = 0;
  const property = fc.property(fc.array(line, { maxLength: 5 }), (lines) => {
    const rest = first + lines.map((parts) => `${parts.join('')}\n`).join('');
    // A text that starts with a quoted key is not cut up.
    const whole = outcome(`"${key}":\n${rest}`);
    expect(outcome(`${key}:\n${rest}`)).toEqual(whole);
    sound += Number(whole !== 'refused' && lines.length > 2);
  });
  fc.assert(property, { numRuns: 6000, seed: 1 });
  expect(sound).toBeGreaterThan(80);
});

const aliasBomb = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`).join('\n');

test.each([
  ['a key hidden behind a comment by U+0085', 'a: 1\n# note\u0085egress: [{}]', 'f.yaml:2 has a line break'],
  ['a key hidden behind a comment by U+2028', '# note\u2028egress: [{}]', 'f.yaml:1 has a line break'],
  ['a document behind a lone CR', 'a: 1\r---\rb: 2', 'has a line break'],
  ['a document after an end marker', 'a: 1\n...\nb: 2', 'is not valid YAML'],
  ['text after a separator', 'a: 1\n--- {b: 2}', 'has text after a "---"'],
  ['a key given twice', 'x: 0\n---\na: 1\na: 2', 'f.yaml:4:1 is not valid YAML: Map keys must be unique'],
  ['a key given as a number and as text', '1: a\n"1": b', 'Map keys must be unique'],
  ['an alias without an anchor', 'a: *b', 'f.yaml:1 is not valid YAML'],
  ['a merge below the key that it sets', 'a: 1\n<<: {a: 2}', 'move it to the top'],
  ['a binary key', '!!binary ZWdyZXNz: []', 'is not valid YAML'],
  ['aliases that double thirty times', `k0: &k0 x\n${aliasBomb}`, 'expand too far'],
  ['an alias inside itself', 'a: &a [*a]', 'expand too far'],
  ['very deep nesting', '['.repeat(100_000), 'is not valid YAML'],
])('%s is refused', (_name, text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('every unparsable file is named at once', () => {
  expect(() => readManifests([fileOf('a.yaml', 'a: ['), fileOf('b.json', '{')])).toThrow(/^a\.yaml:.*\nb\.json:/);
});
