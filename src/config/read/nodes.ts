// Readies a document for `toJS`, which copies aliases and applies merge keys, but gives no position for what it refuses
// and lets some slips pass without a word.
import { isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, type YAMLMap } from 'yaml';
import { InputError } from '../../core/errors.js';
import { LIMITS, TOO_DEEP, TOO_MUCH } from '../../core/limits.js';
import { Problems } from '../../core/problems.js';
import { quote } from '../../core/text.js';
import type { Parsed } from './syntax.js';

export type MapEntry = Pair<ParsedNode, ParsedNode | null>;

const NULL = /^(null|Null|NULL|~)$/;
const HARMLESS_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|map|seq|merge)$/;

export const isMerge = ({ key }: Pick<MapEntry, 'key'>): boolean =>
  isScalar(key) && key.type === 'PLAIN' && key.source === '<<';

export const sourcesOf = ({ value }: MapEntry): (ParsedNode | null)[] => (isSeq(value) ? value.items : [value]);

/**
 * Checks each node, and puts each alias's target in its place: `yaml` would search all aliases for each one, which
 * takes time in the square of their number. Gives the number of values that the aliases add.
 */
export function linkAliases({ document, text, position }: Parsed): number {
  const problems = new Problems();
  const report = (node: ParsedNode, message: string): void => problems.add(position(node.range[0]), message);
  const anchors = new Map<string, ParsedNode>();
  let written = 0;

  const link = (node: ParsedNode): ParsedNode => {
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target) report(node, `no anchor &${node.source} is defined above; add it, or quote text that starts with *`);
      else if (target.range[1] > node.range[0]) throw InputError.at(position(node.range[0]), TOO_DEEP);
      return target ?? node;
    }
    if (node.anchor) anchors.set(node.anchor, node);
    if (node.tag !== undefined && !HARMLESS_TAG.test(node.tag)) {
      report(node, `YAML reads the leading ${quote(node.tag)} as a tag and drops it; put the whole text in quotes`);
    }
    if (isSeq(node)) node.items = node.items.map(linkValue);
    else if (isMap(node)) linkEntries(node);
    else if (node.type === 'PLAIN' && /\n *- /.test(text.slice(node.range[0], node.range[1]))) {
      report(node, 'YAML joins the next item to this one, since it is indented further; line their dashes up');
    }
    return node;
  };

  const linkValue = (value: ParsedNode): ParsedNode => {
    const node = link(value);
    // YAML's core schema would read an empty value as null too. Here null removes a setting, and an empty value does not.
    if (isScalar(node) && node.type === 'PLAIN' && node.tag === undefined && NULL.test(node.source)) node.value = null;
    written++;
    return node;
  };

  const linkEntries = (map: YAMLMap.Parsed): void => {
    const keys = new Map<string, ParsedNode>();
    for (const entry of map.items) {
      const [at, key] = [entry.key, link(entry.key)];
      entry.key = key;
      entry.value &&= linkValue(entry.value);
      const earlier = isScalar(key) && keys.get(key.source);
      if (!isScalar(key) || key.source === '__proto__') report(at, 'this cannot be a key; use a name');
      else if (isMerge(entry)) {
        if (!sourcesOf(entry).every(isMap)) report(at, '<< merges maps only; name the anchor of a map');
      } else if (!entry.value)
        report(at, `${quote(key.source)} has no value; inside { }, put text with a comma in quotes`);
      else if (earlier)
        report(at, `${quote(key.source)} is also at ${position(earlier.range[0])}; merge the two into one`);
      else keys.set(key.source, at);
    }
    // A map's own keys come before the merged ones. Services start in this order.
    if (keys.size < map.items.length) map.items.sort((a, b) => Number(isMerge(a)) - Number(isMerge(b)));
  };

  if (!document?.contents) return 0;
  linkValue(document.contents);
  problems.throwIfAny();
  return countValues(document.contents, position) - written;
}

/** Counts with aliases expanded, and throws at the limits. `maxAliasCount` of `yaml` ignores how large each copy is. */
function countValues(root: ParsedNode, position: Parsed['position']): number {
  let [values, characters] = [0, 0];
  const count = (node: ParsedNode | null, depth: number): void => {
    if (!node) return;
    if (isScalar(node)) characters += node.source.length;
    if (depth > LIMITS.nesting) throw InputError.at(position(node.range[0]), TOO_DEEP);
    if (++values > LIMITS.values || characters > LIMITS.characters)
      throw InputError.at(position(node.range[0]), TOO_MUCH);
    if (isSeq(node)) for (const item of node.items) count(item, depth + 1);
    if (!isMap(node)) return;
    for (const entry of node.items) {
      if (isMerge(entry)) for (const source of sourcesOf(entry)) count(source, depth);
      else count(entry.value, depth + 1);
    }
  };
  count(root, 0);
  return values;
}
