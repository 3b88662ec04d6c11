// Names with `*`, as in allowedImages and allowedSecrets. A glob library would also give meaning to `/`, `.`, `[` and `{`.
import { fullImageName } from './images.js';

/** The registry, the path, the tag and the digest. */
export const IMAGE_PARTS = /^([^/]+)\/([^:@]+)(:[^@]+)?(@.+)?$/;

/** `*` stands for any text, the empty one too. */
export function matchesPattern(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return pattern === text;
  let end = first.length;
  for (const part of rest) {
    const start = text.indexOf(part, end);
    if (start < 0) return false;
    end = start + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && end + last.length <= text.length;
}

/**
 * The registry, the path, the tag and the digest are each matched on their own, so that `*.acme.com/*` does not admit
 * `evil.example/x.acme.com/app`. A pattern with neither tag nor digest admits all.
 */
export function matchesImage(pattern: string, image: string): boolean {
  const [, ...wanted] = IMAGE_PARTS.exec(pattern === '*' ? '*/*' : pattern) ?? [];
  const [, registry, path = '', tag, digest] = IMAGE_PARTS.exec(fullImageName(image) ?? '') ?? [];
  if (wanted.length === 0 || registry === undefined) return false;
  // The kubelet goes by the digest alone, so a tag beside one says nothing of what is pulled.
  const [, , wantedTag, wantedDigest] = wanted;
  if (wantedTag && wantedTag !== ':*' && digest && !wantedDigest) return false;
  const found = [registry, path, tag ?? ':latest', digest];
  return wanted.every(
    (part, index) => part === undefined || (found[index] !== undefined && matchesPattern(part, found[index])),
  );
}
