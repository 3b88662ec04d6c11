// Sentences that keep our own words apart from text out of manifests, so that each report can make that text harmless.

/** A string is our own words. */
export type Phrase = readonly (string | { readonly value: string })[];

/** A tag for templates. Whatever is put in counts as foreign text, unless it is a phrase or a number. */
export function say(strings: TemplateStringsArray, ...values: readonly (string | number | Phrase)[]): Phrase {
  return strings.flatMap((own, index): Phrase => {
    const value = values[index] ?? [];
    if (typeof value === 'string') return [own, { value }];
    return typeof value === 'number' ? [own, String(value)] : [own, ...value];
  });
}

/** For text that the program made from fixed words and numbers. */
export function words(text: string): Phrase {
  return [text];
}

export function joined(phrases: readonly Phrase[], separator = ', '): Phrase {
  return phrases.flatMap((phrase, index) => (index > 0 ? [separator, ...phrase] : phrase));
}

/** `a, b and 7 more`. */
export function listed(items: readonly (string | Phrase)[], most = Infinity): Phrase {
  const shown = joined(items.slice(0, most).map((item) => say`${item}`));
  return items.length > most ? say`${shown} and ${items.length - most} more` : shown;
}

export function plain(phrase: Phrase): string {
  return phrase.map((part) => (typeof part === 'string' ? part : part.value)).join('');
}

/** Makes text safe for a terminal, and colours it where that is wanted. */
export type Paint = (colour: 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan', text: string) => string;
