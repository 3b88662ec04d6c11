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
 * `text` block, or the quoted Markdown, that follows with no prose between.
 */
export function examples(path) {
  const text = page(path);
  return [...text.matchAll(/^( *)```(\w*)\n([^]*?)^\1```\n/gm)].map((match) => {
    const [whole, indent, language, indented] = match;
    const code = indented.replace(new RegExp(`^${indent}`, 'gm'), '');
    const after = text.slice(match.index + whole.length);
    const printed = /^\n```text\n([^]*?)```/.exec(after)?.[1];
    const quoted = /^\n<!-- prettier-ignore-start -->\n\n((?:>.*\n)+)/.exec(after)?.[1].replace(/^> ?/gm, '');
    const file = language === 'sh' ? undefined : /^(?:#|\/\/) (\S*[./]\S+)\n/.exec(code)?.[1];
    return { language, code, file, output: printed ?? quoted };
  });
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
