// Writes the generated pages into docs/reference/, or into the folder that is named. They are made from lib/.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { commandsPage } from './commands.mjs';
import { keyPages } from './keys.mjs';

const NOTICE = '<!-- Generated from the source by `npm run reference`. Edit the source, and run that again. -->';

const [folder = 'docs/reference'] = process.argv.slice(2);
const style = await resolveConfig(new URL(import.meta.url));
const options = { ...style, parser: 'markdown', proseWrap: 'always' };

for (const [name, text] of Object.entries({ commands: await commandsPage(), ...keyPages() })) {
  writeFileSync(join(folder, `${name}.md`), await format(`${NOTICE}\n\n${text}`, options));
}
