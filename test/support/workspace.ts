// A scratch folder with a config in it, and the built command to run there.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';

export const PROJECT = resolve(__dirname, '../..');
export const PADDOCK = join(PROJECT, 'lib/cli/main.js');

/** Node parses that file at every start, and no test needs it. */
export const QUICK_START = { NODE_EXTRA_CA_CERTS: undefined };

export class Workspace {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'paddock-test-')));

  path(...parts) {
    return join(this.root, ...parts);
  }

  /** Text and buffers are written as they are, objects as YAML; `null` removes a file or a folder. */
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      if (content === null) {
        rmSync(this.path(name), { recursive: true, force: true });
        continue;
      }
      mkdirSync(dirname(this.path(name)), { recursive: true });
      const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
      writeFileSync(this.path(name), isRaw ? content : stringify(content, { aliasDuplicateObjects: false }));
    }
    return this;
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  /** Every file below a folder: its path from there, and its text. */
  files(folder = 'dist') {
    return readTree(this.path(folder));
  }

  /** Every object in the YAML files below a folder. */
  objects(folder = 'dist') {
    const texts = Object.entries(this.files(folder)).flatMap(([path, text]) => (path.endsWith('.yaml') ? text : []));
    return texts.flatMap((text) => parseAllDocuments(text).map((doc) => doc.toJS()));
  }

  paddock(...args) {
    const options = {
      cwd: this.root,
      env: { ...process.env, ...QUICK_START },
      encoding: 'utf8',
      maxBuffer: 1 << 28,
    } as const;
    const { status, stdout, stderr } = spawnSync(process.execPath, [PADDOCK, ...args], options);
    return { status, stdout, stderr };
  }

  synth() {
    const { status, stderr } = this.paddock('synth');
    if (status !== 0) throw new Error(`paddock synth exited with ${status}:\n${stderr}`);
    return this;
  }

  remove() {
    rmSync(this.root, { recursive: true, force: true });
  }
}

/** A workspace that lasts as long as the current test. */
export function workspace(files = {}) {
  const made = new Workspace().write(files);
  onTestFinished(() => made.remove());
  return made;
}

export function readTree(folder): Record<string, string> {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map((entry) => join(entry.parentPath, entry.name)).sort();
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}
