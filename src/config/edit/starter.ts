// The files of a new repository, from templates/.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { PACKAGE_ROOT } from '../../core/package.js';
import type { CiSystem } from '../../core/repositories.js';
import { toYaml } from '../../output/yaml.js';

const TEMPLATES = join(PACKAGE_ROOT, 'templates');

export const PUSH_SCRIPT = 'scripts/paddock-push';
const [IGNORE_FILE, ATTRIBUTES_FILE] = ['.gitignore', '.gitattributes'];
export const FOLDERS_FILES = { github: '.github/paddock-folders', gitlab: '.gitlab/paddock-folders' } as const;
/** The first is the user's own file, which includes the second. */
export const [GITLAB_PIPELINE, GITLAB_JOBS] = ['.gitlab-ci.yml', '.gitlab/paddock.yml'];
/** Where these exist already, `init` adds the lines that they lack. */
export const LIST_FILES = [IGNORE_FILE, ATTRIBUTES_FILE, ...Object.values(FOLDERS_FILES)];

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

export interface StarterLayout {
  /** The two folders from here, with forward slashes. */
  readonly config: string;
  readonly out: string;
  readonly branch: string;
  readonly ci: CiSystem;
  readonly submit?: boolean;
}

/** All but paddock.yaml, by their paths. */
export function starterFiles(layout: StarterLayout): Map<string, string> {
  const { out, branch } = layout;
  const pattern = out === '.' ? '/**' : `${out}/**`;
  // Git ends a pattern at a space, unless it is quoted.
  const quoted = /[\s"#]/.test(pattern) ? JSON.stringify(pattern) : pattern;
  return new Map([
    [IGNORE_FILE, 'node_modules/\n'],
    [ATTRIBUTES_FILE, `${quoted} text eol=lf linguist-generated\n${PUSH_SCRIPT} text eol=lf\n`],
    ...ciFiles(layout),
    [PUSH_SCRIPT, template('paddock-push').replace(':-main}', () => `:-${quote(branch)}}`)],
  ]);
}

function ciFiles({ config, out, ci, submit }: StarterLayout): Map<string, string> {
  if (ci === 'none') return new Map();
  const files = new Map<string, string>([[FOLDERS_FILES[ci], `${template('paddock-folders')}${config},${out}\n`]]);
  const add = (folder: string, ...names: string[]): void => {
    for (const name of names) files.set(`${folder}/${name}`, template(`${ci}/${name}`));
  };
  if (submit) add(`.${ci}`, 'paddock-submitters');
  if (ci === 'github') {
    add('.github/workflows', 'paddock-review.yml', 'paddock-retire.yml');
    if (submit) add('.github/workflows', 'paddock-submit.yml', 'paddock-merge.yml');
  } else {
    add('.gitlab', 'paddock.yml', 'paddock-setup.yml');
    if (submit) add('.gitlab', 'paddock-submit.yml');
    files.set(GITLAB_PIPELINE, `include:\n  - local: ${GITLAB_JOBS}\n`);
  }
  return files;
}
