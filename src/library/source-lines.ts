// Finds the line of a user's module that is behind an error. A failed validation, a misplaced object and a bad patch
// show only after the module has returned, and cdk8s keeps no record of who added them. So the calls are watched.
import { dirname, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ApiObject } from 'cdk8s';
import { type IValidation, Node } from 'constructs';
import { OwnObject } from '../constructs/object.js';
import type { Problem } from '../core/errors.js';

const FRAME = /(?:^\s+(?:at (?:async )?)?|\()((?:file:\/\/|\/|[A-Z]:[\\/]).*?):(\d+):\d+\)?$/gm;
const PADDOCKS_CODE = dirname(__dirname) + sep;

/** `file:line` of the innermost frame of an error's stack that is the user's code. */
export function lineOf(error: unknown): string | undefined {
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  for (const [, location = '', line] of stack.matchAll(FRAME)) {
    const file = location.startsWith('file:') ? fileURLToPath(location) : location;
    if (!file.startsWith(PADDOCKS_CODE) && !file.split(sep).includes('node_modules'))
      return `${relative('.', file)}:${line}`;
  }
  return undefined;
}

/** Each call is kept as an Error, whose stack is turned into text only if it is needed. */
export class SourceLines {
  /** By the path of the construct that they made or patched. */
  private readonly calls = new Map<string, Error[]>();
  /** By the path and the message of a validation that has failed. */
  private readonly validations = new Map<string, Error>();

  async record(runModule: () => Promise<void>): Promise<void> {
    // The command is bundled with a copy of these two packages, and the module gets the installed ones.
    const [cdk8s, constructs] = ['cdk8s', 'constructs'].map((name): unknown => require(name)) as [
      { ApiObject: typeof ApiObject },
      { Node: typeof Node },
    ];
    const restores = [
      ...[...new Set([Node, constructs.Node])].flatMap(({ prototype }) => this.watchNodes(prototype)),
      ...[...new Set([ApiObject, cdk8s.ApiObject, OwnObject])].map(({ prototype }) => this.watchPatches(prototype)),
    ];
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 50;
    try {
      await runModule();
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
      for (const restore of restores) restore();
    }
  }

  /** Moves a problem from a construct's path to the lines behind it, or to `file` where none is known. */
  locate(problem: Problem, file: string): Problem {
    const { place, message } = problem;
    if (/:\d+$/.test(place)) return problem;
    const validation = this.validations.get(`${place} ${message}`);
    const lines = new Set((validation ? [validation] : this.calls.get(place))?.flatMap((call) => lineOf(call) ?? []));
    return { place: [...lines].join(', ') || file, message: `${place} ${message}`.trim() };
  }

  private watchNodes(prototype: Node): (() => void)[] {
    return [
      intercept(prototype, 'addChild', (scope, child: unknown, id: string) => {
        this.note(scope.path ? `${scope.path}/${id}` : id);
        return [child, id];
      }),
      intercept(prototype, 'addValidation', (node, validation: IValidation) => {
        const call = new Error();
        const validate = (): string[] => {
          const messages = validation.validate();
          for (const message of messages) this.validations.set(`${node.path} ${message}`, call);
          return messages;
        };
        return [{ validate }];
      }),
    ];
  }

  private watchPatches(prototype: ApiObject): () => void {
    return intercept(prototype, 'addJsonPatch', (object, ...patches: unknown[]) => {
      this.note(object.node.path);
      return patches;
    });
  }

  private note(path: string): void {
    this.calls.set(path, [...(this.calls.get(path) ?? []), new Error()]);
  }
}

/** Passes a method's arguments through `before`, until the function that this returns is called. */
function intercept<Self extends object, Args extends unknown[]>(
  prototype: Self,
  name: string,
  before: (self: Self, ...args: Args) => unknown[],
): () => void {
  const original = Reflect.get(prototype, name) as (...args: unknown[]) => unknown;
  Reflect.set(prototype, name, function (this: Self, ...args: Args) {
    return original.apply(this, before(this, ...args));
  });
  return () => Reflect.set(prototype, name, original);
}
