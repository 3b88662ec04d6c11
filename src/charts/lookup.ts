import type { Construct } from 'constructs';
import { suggest } from '../core/suggest.js';
import { InputError } from '../core/errors.js';

export function childNamed<Child>(
  parent: Construct,
  what: string,
  name: string,
  children: ReadonlyMap<string, Child>,
): Child {
  const child = children.get(name);
  if (child) return child;
  throw InputError.at(
    parent.node.path,
    `has no ${what} ${name}; ${suggest(name, children.keys(), 'add it to the config')}`,
  );
}
