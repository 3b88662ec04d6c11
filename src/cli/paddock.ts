#!/usr/bin/env node
// The `paddock` command, which scripts/build.mjs bundles as lib/cli/main.js.
import { reportFailure, watchOutput } from './failure.js';
import { createProgram } from './program.js';

watchOutput();

createProgram((word) => process.argv.includes(word))
  .then((program) => program.parseAsync())
  .catch((error: unknown) => {
    process.exitCode = reportFailure(error);
  });
