// The generated pages of docs/reference/. They are made from lib/, so build first.
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { commandsPage } from './commands.mjs';

const NOTICE = '<!-- Generated from the source by `npm run reference`. Edit the source, and run that again. -->';

/** The text of each page, by its path from the top of the project. */
export async function referencePages() {
  const pages = { commands: await commandsPage() };
  const options = { ...(await resolveConfig(fileURLToPath(import.meta.url))), parser: 'markdown', proseWrap: 'always' };
  const entries = Object.entries(pages).map(async ([name, text]) => [
    `docs/reference/${name}.md`,
    await format(`${NOTICE}\n\n${text}`, { ...options, embeddedLanguageFormatting: 'off' }),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}
