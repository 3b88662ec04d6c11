// What was typed on the command line, checked before it becomes part of a path or a file.
import { join } from 'shlex';
import type * as z from 'zod';
import { InputError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import type { Caller, Config } from '../model.js';
import { callerName, dnsLabel, variableName } from '../../core/schema/names.js';
import { suggest } from '../../core/suggest.js';

export interface RunAddress {
  readonly caller: string;
  readonly id: string;
}

export function parseArgument<Value>(schema: z.ZodType<Value>, place: string, typed: string | undefined): Value {
  const { success, data, error } = schema.safeParse(typed);
  if (!success) throw new InputError(error.issues.map(({ message }) => ({ place, message })));
  return data;
}

export function parseRunAddress(typed: string, kind: 'run' | 'schedule' = 'run'): RunAddress {
  const [caller, id, ...more] = typed.split('/');
  if (caller === undefined || id === undefined || more.length > 0) {
    throw InputError.at(quote(typed), `names no ${kind}; write CALLER/${kind.toUpperCase()}, such as ana/hello`);
  }
  return {
    caller: parseArgument(callerName, 'the caller', caller),
    id: parseArgument(dnsLabel, `the ${kind}'s id`, id),
  };
}

export function callerNamed({ callers }: Config, name: string): Caller {
  const found = callers.find((caller) => caller.name === name);
  if (found) return found;
  const names = callers.map((caller) => caller.name);
  throw InputError.at('', `no caller is named ${name}; ${suggest(name, names, 'add it with paddock caller add')}`);
}

/** Of `--env K=V`. A bare name is not looked up in the environment, which would put a secret into git unseen. */
export function parseVariables(settings: readonly string[]): Map<string, string> {
  return new Map(
    settings.map((setting) => {
      const end = setting.indexOf('=');
      if (end < 0) throw InputError.at('--env', 'has no "="; write NAME=VALUE');
      return [parseArgument(variableName, '--env', setting.slice(0, end)), setting.slice(end + 1)];
    }),
  );
}

/** One word is a shell line already. Several are an argument vector, which the shell must hand on unchanged. */
export function shellLine(words: readonly string[]): string {
  return words.length === 1 ? words.join('') : join([...words]);
}
