// What a container runs, as the kubelet hands it over.
import { TOOLS_FOLDER } from '../../core/containers.js';
import { textAt, textsAt } from '../../core/fields.js';
import { podScript } from '../../core/scripts.js';

export const BUSYBOX = [`${TOOLS_FOLDER}/ld`, '--library-path', TOOLS_FOLDER, `${TOOLS_FOLDER}/busybox`];

export function unescaped(text: string): string {
  return text.replaceAll('$$', '$');
}

export function wordsOf(container: unknown): string[] {
  return [...textsAt(container, 'command'), ...textsAt(container, 'args')].map(unescaped);
}

/** The words that follow `start`. Nothing where they begin in another way. */
export function after(start: readonly string[], words: readonly string[] | undefined): string[] | undefined {
  return words && start.every((word, index) => words[index] === word) ? words.slice(start.length) : undefined;
}

/** Nothing where a container does not start through the runner. */
export function runnerOptionsOf(container: unknown): string[] | undefined {
  const runner = [...BUSYBOX, 'sh', `${TOOLS_FOLDER}/step`, textAt(container, 'name') ?? ''];
  const rest = after(runner, textsAt(container, 'command').map(unescaped));
  return rest?.includes('--') && rest.indexOf('--') === rest.length - 1 ? rest.slice(0, -1) : undefined;
}

/** What a container runs, behind the runner if that has only options of this form. Others could set any variable. */
export function programOf(container: unknown, option: RegExp): string[] {
  const isBehindRunner = runnerOptionsOf(container)?.every((each) => option.test(each));
  return isBehindRunner ? textsAt(container, 'args').map(unescaped) : wordsOf(container);
}

/** How a shell is started on these files of Paddock's, joined into one script. */
export function shellWords(name: string, ...files: string[]): string[] {
  return ['sh', '-ec', files.map(podScript).join(''), name];
}

/** The arguments that a container gives this script. Nothing where it runs anything else. */
export function argumentsOf(container: unknown, name: string, ...files: string[]): string[] | undefined {
  return after(shellWords(name, ...files), wordsOf(container));
}
