// The scripts that run in pods. They stand inline in each pod, so that a Job depends on no other object.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from './names.js';
import { PACKAGE_ROOT } from './package.js';

/** One up from src/core, from lib/core, and from the command's bundle in lib/cli. */
const FOLDER = join(__dirname, '../pod-scripts');
const texts = new Map<string, string>();

/** A file of the pruner's program, which the build bundles. */
export function bundledFile(file: string): string {
  return readFileSync(join(PACKAGE_ROOT, 'lib/bundle', file), 'utf8');
}

function podScriptFiles(): string[] {
  return readdirSync(FOLDER)
    .filter((file) => /^[^.].*\.(?:sh|awk)$/.test(file))
    .sort();
}

/** Without blank lines and comment lines, so that rewording a comment changes no manifest. Read once for all Jobs. */
export function podScript(file: string): string {
  const text = texts.get(file) ?? readFileSync(join(FOLDER, file), 'utf8').replace(/^ *(#.*)?\n/gm, '');
  texts.set(file, text);
  return text;
}

const { version } = require('../../package.json') as { version: string };

/** The version and a digest of the pods' scripts, which can differ between two builds of one version. */
export function thisRelease(): string {
  return `${version}+${digest(podScriptFiles().map(podScript), 10)}`;
}
