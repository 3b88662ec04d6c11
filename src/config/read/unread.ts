// Refuses files and folders beside paddock.yaml that would not be read, since their author expects them to have an effect.
import { readdirSync, readFileSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import { BOOTSTRAP_FILE } from '../../core/folders.js';
import { nearest } from '../../core/suggest.js';
import { isGenerated } from '../../output/header.js';

export const CONFIG_FILE = /^(.+)\.(?:ya?ml|json)$/i;
/** Hidden files, and what editors, patches and merges leave behind. */
export const LEFTOVER = /^[.#]|^~\$|~$|\.(bak|orig|rej|swp|swo|tmp|old|save)$|_(BACKUP|BASE|LOCAL|REMOTE)_\d+\.\w+$/;

const READ = ['callers', 'runs', 'schedules'];
/** Where the content belongs, by the names that people give it. */
const BELONGS = new Map([
  ...['callers', 'users', 'teams', 'tenants'].map((name) => [name, 'move each caller to callers/<name>.yaml'] as const),
  ...['runs', 'jobs', 'tasks'].map((name) => [name, 'move each run to runs/<caller>/<id>.yaml'] as const),
  ...['schedules', 'cronjobs', 'cron'].map(
    (name) => [name, 'move each schedule to schedules/<caller>/<name>.yaml'] as const,
  ),
  ...['defaults', 'profiles', 'pools', 'providers'].map(
    (key) => [key, `move it under ${key} in paddock.yaml`] as const,
  ),
  ...['services', 'objects'].map((key) => [key, `move it under ${key} in its caller's file`] as const),
]);
const ANYWHERE =
  'only paddock.yaml, callers/, runs/ and schedules/ are read, so move it there or out of the config, or start its name with a dot';
/** Other tools' files, which are there if the config folder is the top of a project. */
const OF_TOOLS = /^(node_modules|cdk8s\.yaml|pnpm-\w+\.yaml)$/;

/** Why a folder beside paddock.yaml is refused, if it is. */
export function unreadFolder(root: string, name: string): string | undefined {
  if (READ.includes(name)) return undefined;
  const meant = nearest(name, READ);
  if (meant) return `this folder would not be read; did you mean ${meant}?`;
  const file = firstUnread(root, name, name === 'schemas' ? /\.ya?ml$/i : CONFIG_FILE);
  return file && `this folder would not be read, though it holds ${file}; ${mendFor(name) ?? ANYWHERE}`;
}

/** The same for a file of YAML or JSON. Many tools keep JSON there, so a JSON file is refused only if its name sounds like config. */
export function unreadFile(entry: string, name: string): string | undefined {
  if (name === 'paddock' || OF_TOOLS.test(entry)) return undefined;
  const mend = mendFor(name) ?? (/\.json$/i.test(entry) ? undefined : ANYWHERE);
  return mend && `this file would not be read; ${mend}`;
}

function mendFor(name: string): string | undefined {
  // A short name, such as a caller's, is near almost any other.
  const meant = name.length > 4 ? nearest(name, BELONGS.keys()) : name;
  return BELONGS.get(meant ?? '') ?? BELONGS.get(`${name}s`);
}

/** The path is relative to the root. Another config folder and an output folder are skipped. */
function firstUnread(root: string, folder: string, wanted: RegExp): string | undefined {
  if (OF_TOOLS.test(folder)) return undefined;
  const entries = listing(join(root, folder)).filter(({ name }) => !LEFTOVER.test(name));
  const files = entries.filter((entry) => !entry.isDirectory() && wanted.test(entry.name)).map(({ name }) => name);
  const isOutput = (name: string): boolean => isGenerated(textOf(join(root, folder, name)));
  if (files.some((name) => /^paddock\.\w+$/.test(name) || (name === BOOTSTRAP_FILE && isOutput(name))))
    return undefined;
  const own = files.find((name) => !isOutput(name));
  if (own) return `${folder}/${own}`;
  for (const entry of entries) {
    const found = entry.isDirectory() && firstUnread(root, `${folder}/${entry.name}`, wanted);
    if (found) return found;
  }
  return undefined;
}

/** A folder that is only planned, or that this user may not open, holds nothing to refuse. */
function listing(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
