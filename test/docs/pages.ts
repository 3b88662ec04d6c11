// The manual's pages, and the code blocks on them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../support/workspace.js';

const below = readdirSync(join(PROJECT, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));
export const PAGES = ['README.md', ...below.sort().map((name) => `docs/${name}`)];

export function page(path) {
  return readFileSync(join(PROJECT, path), 'utf8');
}

/**
 * The code blocks of a page, in order. `file` is the file that a comment in the first line names. `output` is the
 * `text` block that follows with no prose between.
 */
export function examples(path) {
  const found = [...page(path).matchAll(/^( *)```(\w*)\n([^]*?)^\1```\n(?=(\s*```text\n)?)/gm)];
  const codes = found.map(([, indent, , code]) => code.replace(new RegExp(`^${indent}`, 'gm'), ''));
  return found.map(([, , language, , hasOutput], index) => ({
    language,
    code: codes[index],
    file: language === 'sh' ? undefined : /^(?:#|\/\/) (\S*[./]\S+)\n/.exec(codes[index])?.[1],
    output: hasOutput && codes[index + 1],
  }));
}

/** The code blocks of a page that are in one language. */
export function blocks(path, language) {
  return examples(path).flatMap((example) => (example.language === language ? [example.code] : []));
}

/** Whether a command printed what a page shows. A line of three dots stands for any lines, and so does the start. */
export function shows(shown, printed) {
  let rest = `\n${printed.trimEnd()}\n`;
  for (const part of `\n${shown}`.split(/(?<=\n)\.\.\.(?=\n)/)) {
    if (!rest.includes(part)) return false;
    rest = rest.slice(rest.indexOf(part) + part.length - 1);
  }
  return shown.endsWith('...\n') || rest === '\n';
}
