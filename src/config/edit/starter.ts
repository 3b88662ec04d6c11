// The files of a new repository, from templates/.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { PACKAGE_ROOT } from '../../core/package.js';
import { toYaml } from '../../output/yaml.js';

const TEMPLATES = join(PACKAGE_ROOT, 'templates');

export const PUSH_SCRIPT = 'scripts/paddock-push';
const [IGNORE_FILE, ATTRIBUTES_FILE, FOLDERS_FILE] = ['.gitignore', '.gitattributes', '.github/paddock-folders'];
/** Where these exist already, `init` adds the lines that they lack. */
export const LIST_FILES = [IGNORE_FILE, ATTRIBUTES_FILE, FOLDERS_FILE];

export interface StarterSettings {
  readonly name: string;
  readonly platform?: string;
  readonly repoURL: string;
  readonly revision: string;
  /** The output folder, from the top of the repository. */
  readonly path: string;
}

const template = (path: string): string => readFileSync(join(TEMPLATES, path), 'utf8').replaceAll('\r\n', '\n');

export function starterConfig({ platform, ...settings }: StarterSettings): string {
  const values = new Map(Object.entries(settings));
  const text = template('paddock.yaml').replace(/^# platform: .*$/m, (line) =>
    platform ? `platform: ${platform}` : line,
  );
  return text.replace(/^( *)(\w+): FROM_INIT$/gm, (_line, indent: string, key: string) => {
    return indent + toYaml({ [key]: values.get(key) }).trimEnd();
  });
}

/** All but paddock.yaml, by their paths. `root` and `out` are the two folders from here, with forward slashes. */
export function starterFiles(root: string, out: string, branch: string, withSubmit = false): Map<string, string> {
  const workflows = ['review', 'retire', ...(withSubmit ? ['submit', 'merge'] : [])].map((job) => `paddock-${job}.yml`);
  const pattern = out === '.' ? '/**' : `${out}/**`;
  // Git ends a pattern at a space, unless it is quoted.
  const quoted = /[\s"#]/.test(pattern) ? JSON.stringify(pattern) : pattern;
  return new Map([
    [IGNORE_FILE, 'node_modules/\n'],
    [ATTRIBUTES_FILE, `${quoted} text eol=lf linguist-generated\n${PUSH_SCRIPT} text eol=lf\n`],
    [FOLDERS_FILE, `${template('github/paddock-folders')}${root},${out}\n`],
    ...(withSubmit ? [['.github/paddock-submitters', template('github/paddock-submitters')] as const] : []),
    ...workflows.map((name) => [`.github/workflows/${name}`, template(`github/${name}`)] as const),
    [PUSH_SCRIPT, template('paddock-push').replace(':-main}', () => `:-${quote(branch)}}`)],
  ]);
}
