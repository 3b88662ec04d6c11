import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { standalone } from '../../src/core/admission/variables.js';

const variables = { a: { once: '1 + 2' }, ab: 'variables.a * variables.a', unread: { once: '0' } };

test.each([
  ['variables.ab > 3', '[dyn(1 + 2)].map(a, (a * a) > 3)[0]'],
  ['true', 'true'],
  [
    String.raw`"variables.a \" variables.ab" + 'variables.a'`,
    String.raw`"variables.a \" variables.ab" + 'variables.a'`,
  ],
])('%s becomes %s', (expression, wanted) => {
  expect(standalone(expression, variables)).toBe(wanted);
});

test("no policy has variables, with which an API server can crash while Paddock's policies change", () => {
  const policies = readFileSync(join(__dirname, '../../dist/platform/admission.yaml'), 'utf8');
  expect(policies).toContain('validations:');
  expect(policies).not.toContain('variables');
});
