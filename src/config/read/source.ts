import { isMap, isScalar, isSeq, type ParsedNode } from 'yaml';
import type { Path, Source } from '../place.js';
import { typeManifests } from './manifest-types.js';
import { isMerge, linkAliases, sourcesOf, type MapEntry } from './nodes.js';
import { parseYaml, type Parsed } from './syntax.js';

/** One file of YAML or JSON. Outside manifests each scalar stays as it was typed; the schemas give it a meaning. */
export class YamlSource implements Source {
  /** Parsed anew for the first problem, so that valid files do not hold their syntax trees in memory. */
  private parsed?: Parsed;

  constructor(
    readonly file: string,
    private readonly text: string,
  ) {}

  /**
   * An empty value, or an empty file, is the empty text.
   * `onCopies` is told how many values the aliases stand for, before they are copied.
   * With `callers`, other entries of the key `callers` may be left out.
   */
  value(onCopies?: (values: number) => void, callers?: ReadonlySet<string>): unknown {
    const parsed = parseYaml(this.file, this.text, callers);
    const copies = linkAliases(parsed);
    onCopies?.(copies);
    if (!parsed.document) return '';
    typeManifests(parsed.document.contents);
    return parsed.document.toJS();
  }

  locate(path: Path): string {
    if (!this.parsed) linkAliases((this.parsed = parseYaml(this.file, this.text)));
    let node = this.parsed.document?.contents ?? null;
    let found = node;
    for (const step of path) {
      const item = isSeq(node) ? node.items[Number(step)] : undefined;
      const entry = item ? { key: item, value: item } : entryOf(node, String(step));
      if (!entry) break;
      found = entry.key;
      node = entry.value;
    }
    return this.parsed.position(found?.range[0] ?? 0);
  }
}

/** Also looks into the maps that `<<` brings in. */
function entryOf(map: ParsedNode | null, name: string): MapEntry | undefined {
  for (const entry of isMap(map) ? map.items : []) {
    if (isScalar(entry.key) && entry.key.source === name) return entry;
    for (const source of isMerge(entry) ? sourcesOf(entry) : []) {
      const merged = entryOf(source, name);
      if (merged) return merged;
    }
  }
  return undefined;
}
