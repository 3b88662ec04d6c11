// What a shell makes of a step's script and its variables.

const SHELL = /(?:^|\/)(?:a|ba|da|k|mk|z)?sh$/;
/** May stand before the shell in a script's first line. */
const LAUNCHER = /(?:^|\/)(?:env|busybox)$|^-S$|^\w+=/;
const REFERENCE = /\$(?:([A-Za-z_]\w*)|[{(]([A-Za-z_]\w*)[)}])/g;

/** The shell that a script's first line names, with its options. Undefined for any other interpreter, or none. */
export function shellIn(script: string): string[] | undefined {
  const words = /^#!(.*)/.exec(script)?.[1]?.trim().split(/\s+/) ?? [];
  const first = words.find((word) => !LAUNCHER.test(word));
  if (first === undefined || !SHELL.test(first)) return undefined;
  // These only matter to a line that the kernel hands over as one word, or that a file's name follows.
  return words.filter((word) => !['-S', '-', '--'].includes(word));
}

export function isForeignScript(script = ''): boolean {
  return script.startsWith('#!') && !shellIn(script);
}

/** Whether a value is meant to build on the container's variables, as `PATH: /opt/bin:$PATH` is. Any other is plain text. */
export function isExpanded(name: string, value: string): boolean {
  if (name === 'PATH') return value.includes('$');
  return [...value.matchAll(/\$[{(]?([A-Za-z_]\w*)/g)].some(([, other]) => other === name);
}

/** Whether it has a `$` that is none of `$NAME`, `${NAME}` and `$(NAME)`. */
export function hasOtherExpansion(value: string): boolean {
  return value.replace(REFERENCE, '').includes('$');
}

/** With what the variable held before in place of each reference to itself. */
export function withEarlier(name: string, value: string, earlier: string): string {
  return value.replace(REFERENCE, (whole, plain, enclosed) => ((plain ?? enclosed) === name ? earlier : whole));
}
