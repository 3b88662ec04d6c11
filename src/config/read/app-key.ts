// The key `app` of paddock.yaml, which names a module of the user's cdk8s code.
import { statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { isFields } from '../../core/fields.js';
import { Refusal, scalar } from '../../core/schema/shapes.js';
import type { Written } from '../place.js';

export const appPath = scalar(['string'], (text) => {
  if (isAbsolute(text) || /[\\\0]/.test(text))
    return new Refusal('would not be the same file on every machine; write a path from this folder, such as app.ts');
  return /\.[cm]?[jt]s$/.test(text)
    ? text
    : new Refusal('is no TypeScript or JavaScript file; name one, such as app.ts');
})
  .optional()
  .describe(
    'A TypeScript or JavaScript module, as a path from this folder. Its default export is called with the Paddock construct before anything is written.',
  )
  .meta({ examples: ['app.ts'] });

/** The module's file. Its path starts from the folder whose paddock.yaml names it, which may be a base. */
export function appFileOf({ value, place }: Written): string | undefined {
  const path = isFields(value) ? appPath.safeParse(value.app).data : undefined;
  if (path === undefined) return undefined;
  const key = place.at('app');
  const file = join(dirname(key.source.file), path);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    key.report(`${file} is no file; create it, or remove this key`);
  return file;
}
