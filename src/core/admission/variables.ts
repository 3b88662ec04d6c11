// A policy's own field `variables` is not used. Many API servers in use keep the variables of all policies in one
// unguarded map, and crash if they compile one policy while they evaluate another:
// https://github.com/kubernetes/kubernetes/issues/135757

/**
 * By name, each after those that it reads. A text is worked out wherever it is read. A `once` is worked out before the
 * expression that reads it, so it must hold for every request.
 */
export type Variables = Readonly<Record<string, string | { readonly once: string }>>;

/** Strings are matched too, so that a user's text in one stays as it is. */
const STRING_OR_VARIABLE = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\bvariables\.(\w+)/g;

/** The same expression without `variables.NAME`. CEL in Kubernetes has no `let`, so a list of one stands in for it. */
export function standalone(expression: string, variables: Variables): string {
  return Object.entries(variables).reduceRight((text, [name, value]) => {
    const read = typeof value === 'string' ? `(${value})` : name;
    const replaced = text.replace(STRING_OR_VARIABLE, (whole, found) => (found === name ? read : whole));
    return typeof value === 'string' || replaced === text
      ? replaced
      : `[dyn(${value.once})].map(${name}, ${replaced})[0]`;
  }, expression);
}
