// What `npm run reference` runs.
import { writeFileSync } from 'node:fs';
import { referencePages } from './pages.mjs';

for (const [path, text] of Object.entries(await referencePages())) writeFileSync(path, text);
