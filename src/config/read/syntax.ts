// Parses a file of YAML within the limits, and explains what is not valid YAML.
import { Composer, isScalar, Lexer, LineCounter, Parser, type CST, type Document, type YAMLError } from 'yaml';
import { InputError, type Problem } from '../../core/errors.js';
import { LIMITS, TOO_DEEP, TOO_MUCH } from '../../core/limits.js';

export interface Parsed {
  /** Undefined for a file with nothing in it. */
  readonly document?: Document.Parsed;
  readonly text: string;
  /** `file:line:column`. */
  readonly position: (offset: number) => string;
}

export function parseYaml(file: string, text: string, callers?: ReadonlySet<string>): Parsed {
  const lines = new LineCounter();
  const position = (offset: number): string => {
    const { line, col } = lines.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  // The parser's own check for repeated keys is quadratic; nodes.ts does it instead.
  const composer = new Composer({ schema: 'failsafe', merge: true, uniqueKeys: false });
  refuseExcess(text, file);
  const all = [...tokens(text, lines, position)];
  if (callers) for (const token of all) dropOtherCallers(token, callers, text.lastIndexOf('&'));
  const documents = [...composer.compose(all)];

  const errors = documents.flatMap((document) => document.errors);
  if (errors.length > 0) throw new InputError(explain(errors, text, position));
  const [document, second] = documents.filter(hasContent);
  if (second) throw InputError.at(position(second.range[0]), 'a second document starts here; keep one in a file');
  return { document, text, position };
}

/** Counts before any tree is built, since a tree takes hundreds of bytes for each byte of `1,1,1`. */
function refuseExcess(text: string, file: string): void {
  if (text.length <= 2 * LIMITS.values) return;
  let marks = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (/^(?:[,:?\n-]|---)$/.test(lexeme) && ++marks > 2 * LIMITS.values) throw InputError.at(`${file}:1:1`, TOO_MUCH);
  }
}

/** Stops while parsing, because the composer recurses without a limit. */
function* tokens(text: string, lines: LineCounter, position: (offset: number) => string): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > 2 * LIMITS.nesting) throw InputError.at(position(parser.offset), TOO_DEEP);
  }
  yield* parser.end();
}

/** Saves half of the work on a file with thousands of callers. Entries up to the last anchor stay, for its aliases. */
function dropOtherCallers(token: CST.Token, callers: ReadonlySet<string>, lastAnchor: number): void {
  if (token.type !== 'document' || token.value?.type !== 'block-map') return;
  const map = token.value.items.find(({ key }) => key?.type === 'scalar' && key.source === 'callers')?.value;
  if (map?.type !== 'block-map') return;
  map.items = map.items.filter(
    ({ key }) => key?.type !== 'scalar' || key.offset < lastAnchor || key.source === '<<' || callers.has(key.source),
  );
}

function hasContent({ contents }: Document.Parsed): boolean {
  return contents !== null && !(isScalar(contents) && contents.source === '');
}

const MOST_ERRORS = 5;
const GENERAL_ADVICE = 'check the indentation and the brackets, and quote text that holds ": "';

/**
 * Mistakes that are invisible, or for which the parser blames another line. They are searched for only after the parser
 * has refused the file. Each pattern ends where the mistake is.
 */
const HIDDEN_MISTAKES = [
  [/^(?=<{7} )/m, 'a merge has left its markers here; resolve the conflict'],
  [/^(?=```)/m, 'this line of backticks is Markdown; remove it, and the one at the end'],
  [/^ *(?:[\w./-]+:|-)?(?=\u00a0)/m, 'this is a no-break space, which YAML takes for a letter; type a plain space'],
  [/^ *(?=\t+ *[^\s#])/m, 'a tab indents this line, which YAML forbids; indent with spaces'],
  [/^ *[\w./-]+: +(?=@)/m, 'YAML does not allow unquoted text to start with @; put it in quotes'],
] as const;

function explain(errors: readonly YAMLError[], text: string, position: (offset: number) => string): Problem[] {
  const hidden = HIDDEN_MISTAKES.flatMap(([pattern, message]) => {
    const match = pattern.exec(text);
    return match ? [{ offset: match.index + match[0].length, message }] : [];
  });
  const general = errors.slice(0, MOST_ERRORS).map(({ pos: [offset], message }) => ({
    offset,
    message: `this is not valid YAML (${message}); ${GENERAL_ADVICE}`,
  }));
  // The match may be a harmless line of a script, so the parser's first error is shown too, unless it is on that line.
  const lineOf = ({ offset }: { offset: number }): number => text.slice(0, offset).split('\n').length;
  const others = general
    .slice(0, hidden.length > 0 ? 1 : undefined)
    .filter((error) => !hidden.map(lineOf).includes(lineOf(error)));
  return [...hidden, ...others].map(({ offset, message }) => ({ place: position(offset), message }));
}
