import { expect, test } from 'vitest';
import { refusalIn } from '../../src/core/admission/refusal.js';

test.each([
  ['paddock-pods', 'no'],
  ['paddock-network-policies', 'no'],
  // The operator's own policy, and that of an installation named paddock-east.
  ['paddock-freeze', undefined],
  ['paddock-east-pods', undefined],
])('a refusal by %s is read as %s', (policy, said) => {
  const message = `pods "x" is forbidden: ValidatingAdmissionPolicy '${policy}' with binding '${policy}' denied request: no`;
  expect(refusalIn(message, 'paddock')).toBe(said);
});
