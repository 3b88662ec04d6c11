// Parts of manifests have no schema here that could give their scalars a meaning, so they get YAML's own types.
import { isMap, isScalar, type ParsedNode, visit } from 'yaml';
import { isMerge, sourcesOf } from './nodes.js';

/** From the top of a file. `*` is any key. */
const MANIFEST_PATHS = ['objects', 'defaults.objects', 'profiles.*.objects', 'callers.*.objects', 'pools.*.podPatch'];
const BOOLEAN = /^(true|True|TRUE|false|False|FALSE)$/;
/** With YAML 1.1's `0644`, which kubectl reads so, and in which file modes are written. */
const OCTAL = /^0o?([0-7]+)$/;
const NUMBER = /^([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|0x[\da-fA-F]+)$/;

/** For a document whose aliases are linked. */
export function typeManifests(top: ParsedNode | null): void {
  for (const path of MANIFEST_PATHS) typeBelow(top, path.split('.'));
}

function typeBelow(map: ParsedNode | null, path: readonly string[]): void {
  for (const entry of isMap(map) ? map.items : []) {
    if (isMerge(entry)) for (const source of sourcesOf(entry)) typeBelow(source, path);
    else if (path[0] !== '*' && !(isScalar(entry.key) && entry.key.source === path[0])) continue;
    else if (path.length > 1) typeBelow(entry.value, path.slice(1));
    else entry.value &&= typedCopy(entry.value);
  }
}

/** A copy, since an alias may share these nodes with a place where they are text. */
function typedCopy(node: ParsedNode): ParsedNode {
  const copy = node.clone() as ParsedNode;
  visit(copy, {
    Scalar(role, scalar) {
      // The root has no role, and there an empty value counts as not written.
      if (role !== 'key' && role !== null && scalar.type === 'PLAIN' && !scalar.tag && typeof scalar.value === 'string')
        scalar.value = typed(scalar.value);
    },
  });
  return copy;
}

function typed(text: string): string | number | boolean | null {
  if (text === '') return null;
  if (BOOLEAN.test(text)) return text.toLowerCase() === 'true';
  const number = NUMBER.test(text) || OCTAL.test(text) ? Number(text.replace(OCTAL, '0o$1')) : NaN;
  // A larger one would lose digits.
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : text;
}
