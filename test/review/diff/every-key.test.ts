// No key of the config may change without a word in the review. A new key needs a row in every-key.ts.
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { callerSchema } from '../../../src/core/schema/caller-settings.js';
import { installationSchema } from '../../../src/core/schema/installation.js';
import { runSchema, scheduleSchema } from '../../../src/core/schema/run.js';
import { CALLER, CALLER_KEYS, MAIN, MAIN_KEYS, RUN, RUN_KEYS, SCHEDULE, SCHEDULE_KEYS, SERVICES } from './every-key.js';
import { changesBetweenConfigs } from './in-process.js';

/** The paths of all keys that hold no further key. */
function keysOf(schema, path = '') {
  const below = [
    ...Object.entries(schema.properties ?? {}).map(([key, each]) => [each, path ? `${path}.${key}` : key]),
    ...(schema.additionalProperties ? [[schema.additionalProperties, `${path}.x`]] : []),
    ...(schema.items ? [[schema.items, `${path}.0`]] : []),
    ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? []), ...(schema.allOf ?? [])].map((each) => [each, path]),
  ].flatMap(([each, at]) => keysOf(each, at));
  // An entry of a map or of a list that is only a value is no key of its own.
  return below.length > 0 ? [...new Set(below)] : [path.replace(/(\.[x0])+$/, '')];
}

function withValues(content, values) {
  const copy = structuredClone(content);
  for (const [path, value] of Object.entries(values)) {
    const keys = path.split('.');
    keys.slice(0, -1).reduce((map, key) => (map[key] ??= {}), copy)[keys.at(-1)] = structuredClone(value);
  }
  return copy;
}

// The first two have no run, whose Jobs could show a change that is otherwise missed.
describe.each([
  ['paddock.yaml', installationSchema, MAIN_KEYS, MAIN],
  ['callers/ana.yaml', callerSchema, CALLER_KEYS, CALLER],
  ['runs/ana/x.yaml', runSchema, RUN_KEYS, RUN],
  ['schedules/ana/x.yaml', scheduleSchema, SCHEDULE_KEYS, SCHEDULE],
])('%s', (file, schema, rows, content) => {
  const services = file.endsWith('/x.yaml') ? SERVICES : undefined;
  const files = { 'paddock.yaml': MAIN, 'callers/ana.yaml': { ...CALLER, services }, [file]: content };

  test('each key has a stated effect', () => {
    const keys = keysOf(z.toJSONSchema(schema, { io: 'input' }));
    const holdsKeys = (key) => keys.some((other) => other.startsWith(`${key}.`));
    const stated = new Set(rows.map(([key]) => key));
    expect(keys.length).toBeGreaterThan(20);
    expect(keys.filter((key) => !stated.has(key) && !holdsKeys(key))).toEqual([]);
  });

  test.each(rows)('%s from %j to %j: %s', (key, from, to, effect, ...[beside]) => {
    const config = (value) => ({ ...files, [file]: withValues(files[file], { ...beside, [key]: value }) });
    const compare = () => changesBetweenConfigs(config(from), config(to));
    const [gravest, ...words] = effect.split(' ');
    if (gravest === 'refused') return expect(compare).toThrow(words.join(' '));
    const changes = compare();
    expect(changes[0]?.split(' ')[0] ?? 'none').toBe(gravest);
    expect(changes.join('\n')).toContain(words.join(' '));
  });
});
