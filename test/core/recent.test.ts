import { expect, test } from 'vitest';
import { Recent } from '../../src/core/recent.js';

test('what is asked for again and again stays, and the rest is forgotten', () => {
  const cache = new Recent(100);
  cache.set('common', 'kept');
  for (let index = 0; index < 1000; index++) {
    cache.set(`caller-${index}`, index);
    expect(cache.get('common')).toBe('kept');
  }
  expect([cache.get('caller-999'), cache.get('caller-900')]).toEqual([999, undefined]);
});
