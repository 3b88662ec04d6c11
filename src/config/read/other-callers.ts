const PLAIN_KEY = /^ +([\w.-]+):(\s|$)/;

/**
 * The text of a valid paddock.yaml without the entries of other callers, since parsing 10,000 of them takes a
 * second. In a block map, each line at the indentation of the first key starts an entry. What is written in another
 * way stays, as do entries that may hold an anchor.
 */
export function withoutOtherCallers(text: string, names: ReadonlySet<string>): string {
  const start = text.search(/(?<=^|\n)callers: *(#.*)?\n/);
  if (start < 0) return text;
  const length = text.slice(start).search(/\n[^\s#]|$/);
  const block = text.slice(start, start + length + 1);
  const indent = /\n( +)[^\s#]/.exec(block)?.[1] ?? '';
  const [head, ...entries] = block.split(new RegExp(`\n(?=${indent}[^\\s#])`));
  if (!PLAIN_KEY.test(entries[0] ?? '')) return text;
  const kept = entries.filter((entry) => {
    const name = PLAIN_KEY.exec(entry)?.[1];
    return name === undefined || names.has(name) || entry.includes('&');
  });
  const ending = kept.at(-1) === entries.at(-1) ? '' : '\n';
  return text.slice(0, start) + [head, ...kept].join('\n') + ending + text.slice(start + block.length);
}
