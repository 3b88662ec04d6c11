#!/usr/bin/env node
// The `paddock` command, which scripts/build.mjs bundles as lib/cli/main.js.
import { codeOf } from '../core/errors.js';
import { reportFailure } from './failure.js';
import { createProgram } from './program.js';

// A reader such as `head` may leave early. The command still finishes, so that its exit code holds.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
});

createProgram((word) => process.argv.includes(word))
  .then((program) => program.parseAsync())
  .catch((error: unknown) => {
    process.exitCode = reportFailure(error);
  });
