import { InputError, type Problem } from '../core/errors.js';

interface Cache<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

export function remembered<Key, Value>(cache: Cache<Key, Value>, key: Key, compute: () => Value): Value {
  const known = cache.get(key);
  if (known !== undefined) return known;
  const value = compute();
  cache.set(key, value);
  return value;
}

/** For a function of a parsed value. Most of those are shared by many objects, and so are judged once. */
export function onceForEach<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new WeakMap<Key, Value>();
  return (key) => remembered(cache, key, () => compute(key));
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** `flatMap` that reports the bad input of all items, and not only of the first. */
export function flatMapAll<Item, Value>(items: Iterable<Item>, read: (item: Item) => readonly Value[]): Value[] {
  const problems: Problem[] = [];
  const values = [...items].flatMap((item) => {
    try {
      return read(item);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
      return [];
    }
  });
  if (problems.length > 0) throw new InputError(problems);
  return values;
}
