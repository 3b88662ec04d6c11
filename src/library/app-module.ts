// Renders a config with the user's module, which the key `app` names.
import { Console } from 'node:console';
import { dirname, resolve } from 'node:path';
import { App, type IResolver } from 'cdk8s';
import { createJiti } from 'jiti';
import type { FolderConfig } from '../config/load.js';
import { InputError, messageOf } from '../core/errors.js';
import type { OutputFile } from '../output/plan.js';
import { lineOf, SourceLines } from './source-lines.js';
import { type Paddock, paddockOf, renderPaddock } from './paddock.js';

/** The command has its own copy of cdk8s, whose resolver does not know a `Lazy` of the module's copy. */
const LAZY_OF_ANY_COPY: IResolver = {
  resolve(context) {
    const value = context.value as { produce?: () => unknown };
    if (typeof value.produce === 'function') context.replaceValue(value.produce());
  },
};

/** @throws an InputError that names the module's file and line */
export async function synthesizeWithModule(config: FolderConfig, file: string): Promise<OutputFile[]> {
  const paddock = paddockOf(new App({ resolvers: [LAZY_OF_ANY_COPY] }), 'paddock', config);
  const lines = new SourceLines();
  const restoreProcess = guardProcess(file);
  try {
    await lines.record(() => runModule(file, paddock));
    refuseSiblings(paddock);
    return renderPaddock(paddock);
  } catch (error) {
    const line = lineOf(error);
    if (line || !(error instanceof InputError)) throw InputError.at(line ?? file, withoutFileList(error));
    throw new InputError(error.problems.map((problem) => lines.locate(problem, file)));
  } finally {
    restoreProcess();
  }
}

async function runModule(file: string, paddock: Paddock): Promise<void> {
  const jiti = createJiti(resolve(file), {
    // A cache on disk could stand in for the code that was reviewed. One in memory would keep state between renders.
    fsCache: false,
    moduleCache: false,
    // So that a repository needs no dependency but Paddock.
    alias: Object.fromEntries(['cdk8s', 'constructs'].map((name) => [name, packageFolder(name)])),
  });
  const customize = await jiti.import<((paddock: Paddock) => unknown) | undefined>(resolve(file), { default: true });
  if (typeof customize !== 'function') {
    throw InputError.at(`${file}:1`, 'has no function as its default export; write export default (paddock) => { … }');
  }
  await customize(paddock);
}

/** Only what is inside the Paddock construct is written. */
function refuseSiblings(paddock: Paddock): void {
  const sibling = paddock.node.root.node.children.find((child) => child !== paddock);
  if (sibling)
    throw InputError.at(sibling.node.path, 'is in no Application; add it to the platform, a caller or a run');
}

/** Both packages have their entry point in lib/. */
function packageFolder(name: string): string {
  return dirname(dirname(require.resolve(name)));
}

/** Keeps the module's logs out of a report on standard output, and an early exit from passing for success. */
function guardProcess(file: string): () => void {
  const { console } = globalThis;
  const fail = (): void => {
    process.stderr.write(`${file} ended the process, or its promise never settled; return or throw instead\n`);
    process.exitCode = 2;
  };
  globalThis.console = new Console(process.stderr);
  process.once('exit', fail);
  return () => {
    globalThis.console = console;
    process.off('exit', fail);
  };
}

/** The loader ends two of its messages with lines of file names, which the error's place makes needless. */
function withoutFileList(error: unknown): string {
  return messageOf(error).replace(/^((?:ParseError|Cannot find module).*?) *\n.*/s, '$1');
}
