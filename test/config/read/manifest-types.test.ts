import { expect, test } from 'vitest';
import { YamlSource } from '../../../src/config/read/source.js';

const read = (text) => new YamlSource('file.yaml', text).value();

test.each([
  ['true', true],
  ['False', false],
  ['-12', -12],
  ['0', 0],
  ['0644', 420],
  ['0o644', 420],
  ['0x1f', 31],
  ['1.50', 1.5],
  ['null', null],
  ['on', 'on'],
  ['1.2.3', '1.2.3'],
  ['"12"', '12'],
  ['!!str true', 'true'],
  ['12345678901234567890', '12345678901234567890'],
])('in a manifest, %s is %j', (text, value) => {
  expect(read(`objects: { a: { list: [${text}], 007: x } }`).objects.a).toEqual({ list: [value], '007': 'x' });
});

test('a key with nothing after it is null in a manifest, and not written where the manifests would be', () => {
  expect(read('objects:\n  a:\n    bare:\n    quoted: ""\n')).toEqual({ objects: { a: { bare: null, quoted: '' } } });
  expect(read('objects:\n')).toEqual({ objects: '' });
});

test('only manifests are typed, also where an anchor is shared with text', () => {
  const value = read(`
defaults: { podLabels: &both { n: 007 }, objects: { a: *both } }
profiles: { ci: &ci { objects: { a: { <<: *both } }, quota: { objects: 1 } } }
callers: { objects: { <<: *ci, subject: 007 } }
pools: { gpu: { podPatch: [{ value: 30 }], podLabels: *both } }
`);
  const ci = { objects: { a: { n: 7 } }, quota: { objects: '1' } };
  expect(value).toEqual({
    defaults: { podLabels: { n: '007' }, objects: { a: { n: 7 } } },
    profiles: { ci },
    callers: { objects: { ...ci, subject: '007' } },
    pools: { gpu: { podPatch: [{ value: 30 }], podLabels: { n: '007' } } },
  });
});
