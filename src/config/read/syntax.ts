import { Composer, type CST, type Document, isScalar, Lexer, LineCounter, Parser } from 'yaml';
import { InputError } from '../../core/errors.js';
import { LIMITS, TOO_DEEP, TOO_MUCH } from '../../core/limits.js';
import { explain } from './syntax-errors.js';

export interface Parsed {
  /** Undefined for a file with nothing in it. */
  readonly document?: Document.Parsed;
  readonly text: string;
  /** `file:line:column`. */
  readonly position: (offset: number) => string;
}

export function parseYaml(file: string, text: string): Parsed {
  const lines = new LineCounter();
  const position = (offset: number): string => {
    const { line, col } = lines.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  // The parser's own check for repeated keys is quadratic; nodes.ts does it instead.
  const composer = new Composer({ schema: 'failsafe', merge: true, uniqueKeys: false });
  refuseExcess(text, file);
  const documents = [...composer.compose(tokens(text, lines, position))];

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

function hasContent({ contents }: Document.Parsed): boolean {
  return contents !== null && !(isScalar(contents) && contents.source === '');
}
