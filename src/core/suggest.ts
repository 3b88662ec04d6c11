import { distance } from 'fastest-levenshtein';

const MOST_LISTED = 12;

/** The known word that `word` is likely a slip for. */
export function nearest(word: string, known: Iterable<string>): string | undefined {
  const typed = word.slice(0, 100).toLowerCase();
  let best: { choice?: string; cost: number } = { cost: Math.max(2, Math.floor(typed.length / 3)) + 1 };
  for (const choice of known) {
    const cost = distance(typed, choice.toLowerCase());
    if (cost < best.cost && cost < Math.max(1, choice.length - 1)) best = { choice, cost };
  }
  return best.choice;
}

/** The mend for a word that is not among those known: the nearest, or else the choice. */
export function suggest(word: string, known: Iterable<string>, otherwise = 'remove it'): string {
  const choices = [...known];
  const meant = nearest(word, choices);
  if (meant) return `did you mean ${meant}?`;
  if (choices.length === 0 || choices.length > MOST_LISTED) return otherwise;
  return `use ${choices.length > 1 ? 'one of ' : ''}${choices.join(', ')}, or ${otherwise}`;
}
