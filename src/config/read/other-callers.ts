const PLAIN_KEY = /^ +([\w.-]+):\s/;

/**
 * The text of a valid paddock.yaml with the entries of other callers blanked, since parsing 10,000 of them takes a
 * second. In a block map, each line at the indentation of the first key starts an entry. What is written in another
 * way stays, as do entries that may hold an anchor.
 */
export function withoutOtherCallers(text: string, names: ReadonlySet<string>): string {
  return text.replace(/(?<=^|\n)callers: *(?:#.*)?\n[^]*?(?=(?<=\n)[^\s#]|$)/, (block) => {
    const indent = /\n( +)[^\s#]/.exec(block)?.[1] ?? '';
    const [head, ...entries] = block.split(new RegExp(`(?<=\n)(?=${indent}[^\\s#])`));
    if (!PLAIN_KEY.test(entries[0] ?? '')) return block;
    const kept = entries.map((entry) => {
      const name = PLAIN_KEY.exec(entry)?.[1];
      // The lines stay, for positions. The comment keeps them out of a block of text above.
      return name === undefined || names.has(name) || entry.includes('&') ? entry : entry.replace(/[^\n]+/g, '#');
    });
    return head + kept.join('');
  });
}
