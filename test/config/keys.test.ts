// The reference and the editors show each key's declaration, so a wrong example would mislead every reader.
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { folderKeys, mainFileSchema } from '../../src/core/schema/installation.js';
import { docsOf, optional, withDefaults } from '../../src/core/schema/keys.js';
import { runSchema, scheduleSchema } from '../../src/core/schema/run.js';
import { object } from '../../src/core/schema/shapes.js';
import { duration, flag } from '../../src/core/schema/values.js';

/** The keys of all maps with fixed keys, at any depth. */
function keysIn(root: z.ZodType): [name: string, key: z.ZodType][] {
  const keys: [string, z.ZodType][] = [];
  z.toJSONSchema(root, {
    io: 'input',
    override: ({ zodSchema }) => {
      if (zodSchema instanceof z.ZodObject) keys.push(...Object.entries<z.ZodType>(zodSchema.shape));
    },
  });
  return keys;
}

describe.each([
  ['paddock.yaml', mainFileSchema().extend(folderKeys), 'maxWaiting'],
  ['a run', runSchema, 'workingDir'],
  ['a schedule', scheduleSchema, 'submodules'],
])('in %s', (_file, root, nestedKey) => {
  const keys = keysIn(root);

  test('every key has a description in whole sentences', () => {
    expect(keys.map(([name]) => name)).toContain(nestedKey);
    const undescribed = keys.filter(([, key]) => !/^[A-Z].*\.$/.test(docsOf(key)?.description ?? ''));
    expect(undescribed.map(([name]) => name)).toEqual([]);
  });

  test('every key accepts its own example', () => {
    const refused = keys.filter(([, key]) => {
      const example = docsOf(key)?.example;
      return example === undefined || !key.safeParse(example).success;
    });
    expect(refused.map(([name]) => name)).toEqual([]);
  });
});

describe('a default', () => {
  const schema = object({
    grace: optional(duration, { description: 'How long to wait.', example: '1h', default: '10m' }),
    loud: optional(flag, { description: 'Whether to tell.', example: false, default: true }),
  });

  test('is not filled in while parsing, so that another layer can still give the key', () => {
    expect(schema.parse({})).toEqual({});
  });

  test('is read as the same text from a user would be', () => {
    expect(withDefaults(schema, {})).toEqual({ grace: 600, loud: true });
  });

  test('does not replace 0 or false', () => {
    expect(withDefaults(schema, schema.parse({ grace: '0s', loud: 'false' }))).toEqual({ grace: 0, loud: false });
  });

  test('is shown to editors with the description', () => {
    expect(schema.shape.grace.description).toBe('How long to wait. Default: 10m.');
  });
});
