// The key `app` of paddock.yaml, which names a module of the user's cdk8s code.
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isFields } from '../../core/fields.js';
import { folderKeys } from '../../core/schema/installation.js';
import type { Written } from '../place.js';

/** The module's file. Its path starts from the folder whose paddock.yaml names it, which may be a base. */
export function appFileOf({ value, place }: Written): string | undefined {
  const path = isFields(value) ? folderKeys.app.safeParse(value.app).data : undefined;
  if (path === undefined) return undefined;
  const key = place.at('app');
  const file = join(dirname(key.source.file), path);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    key.report(`${file} is no file; create it, or remove this key`);
  return file;
}
