// Compiles src/ into lib/, and bundles the command and the pruner beside it.
import { execSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { bundleCommand } from './bundle-command.mjs';
import { bundlePruner } from './bundle-pruner.mjs';

rmSync('lib', { recursive: true, force: true });
execSync('npx tsc', { stdio: 'inherit' });
cpSync('src/pod-scripts', 'lib/pod-scripts', { recursive: true });
bundleCommand();
mkdirSync('lib/bundle');
for (const [name, text] of Object.entries(bundlePruner(process.cwd()))) writeFileSync(`lib/bundle/${name}`, text);

// Editors find these through the comment at the top of each config file.
const { jsonSchemas } = await import('../lib/config/edit/json-schemas.js');
mkdirSync('lib/schemas');
for (const [file, text] of jsonSchemas()) writeFileSync(file, text);
