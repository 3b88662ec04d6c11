// Follows a page as its reader would: saves the files that it shows, and types its commands into one terminal.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { start } from '../support/command.js';

/** An example shows only the keys to add to these. */
const ADDED_TO = /(^|\/)(paddock|callers\/[^/]+)\.yaml$/;

const isMap = (value) => value?.constructor === Object;

function merged(old, added) {
  if (!isMap(old) || !isMap(added)) return added;
  return { ...old, ...Object.fromEntries(Object.entries(added).map(([key, value]) => [key, merged(old[key], value)])) };
}

export class Reader {
  /** The reader's repository is the folder `gitops` in `home`, a workspace. */
  constructor(
    readonly home,
    readonly env,
  ) {}

  save({ file, code }) {
    const path = join('gitops', file);
    const isAdded = ADDED_TO.test(path) && existsSync(this.home.path(path));
    this.home.write({ [path]: isAdded ? merged(parse(this.home.read(path)), parse(code)) : code });
  }

  /** Stops at the first command that fails. Variables and the current folder carry over to the next call. */
  type(commands) {
    const script = `
      terminal=$PWD/.terminal
      if [ -e "$terminal" ]; then . "$terminal"; cd "$PWD"; fi
      trap 'export -p >"$terminal"' EXIT
      set -aeo pipefail
      ${commands}`;
    return start(this.home.root, ['bash', '-c', script], this.env).ended;
  }
}
