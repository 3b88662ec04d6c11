// What a container runs, as the kubelet hands it over.
import { TOOLS_FOLDER } from '../../core/containers.js';
import { podScript } from '../../core/scripts.js';
import type { Container } from '../../manifests/pod.js';

export const BUSYBOX = [`${TOOLS_FOLDER}/ld`, '--library-path', TOOLS_FOLDER, `${TOOLS_FOLDER}/busybox`];

/** The kubelet reads `$$` as `$`. */
export function unescaped(text: string): string {
  return text.replaceAll('$$', '$');
}

export function wordsOf({ command, args }: Container): string[] {
  return [...command, ...args].map(unescaped);
}

/** The words that follow `start`, or undefined if they begin in another way. */
export function after(start: readonly string[], words: readonly string[] | undefined): string[] | undefined {
  return words && start.every((word, index) => words[index] === word) ? words.slice(start.length) : undefined;
}

/** Undefined if the container does not start through the runner. */
export function runnerOptionsOf({ name, command }: Container): string[] | undefined {
  const rest = after([...BUSYBOX, 'sh', `${TOOLS_FOLDER}/step`, name], command.map(unescaped));
  return rest?.includes('--') && rest.indexOf('--') === rest.length - 1 ? rest.slice(0, -1) : undefined;
}

/** What a container runs. The runner is left out only if all its options match, since others can set any variable. */
export function programOf(container: Container, option: RegExp): string[] {
  const isBehindRunner = runnerOptionsOf(container)?.every((each) => option.test(each));
  return isBehindRunner ? container.args.map(unescaped) : wordsOf(container);
}

/** How a shell is started on these files of Paddock's, joined into one script. */
export function shellWords(name: string, ...files: string[]): string[] {
  return ['sh', '-ec', files.map(podScript).join(''), name];
}

/** The arguments that a container gives this script, or undefined if it runs anything else. */
export function argumentsOf(container: Container, ...files: string[]): string[] | undefined {
  return after(shellWords(container.name, ...files), wordsOf(container));
}
