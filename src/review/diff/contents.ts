// Which entry of the catalog an object stands for.
import { type Content, folderNamed, FOLDERS } from '../../core/folders.js';
import { typeOf } from '../../core/kinds.js';
import { type LabelKeys, MANAGED_BY } from '../../core/labels.js';
import { labelOf, type Manifest } from '../../manifests/manifest.js';
import { locate } from '../../manifests/output.js';

const { proxy, service } = FOLDERS.shared.holds;

/** Nothing for an object that is not Paddock's own: one of a caller's `objects`, or one added through the library. */
export function contentOf(manifest: Manifest, keys: LabelKeys): Content | undefined {
  const part = locate(manifest.file.path)?.part;
  if (labelOf(manifest, MANAGED_BY) !== 'paddock' || part === 'objects') return undefined;
  const folder = part === 'bootstrap' ? FOLDERS.argocd : folderNamed(part);
  const [ofProxy, ofService] = [keys.proxy, keys.service].map((key) => labelOf(manifest, key) !== undefined);
  return Object.values<Content>(folder?.holds ?? {}).find(
    (content) =>
      typeOf(content.kind) === manifest.type &&
      isProxyPart(content) === ofProxy &&
      (ofService || !isServicePart(content)),
  );
}

// A proxy and a service are several objects each, which the catalog calls by one word.
export const isProxyPart = (content: Content | undefined): boolean => content?.word === proxy.word;
export const isServicePart = (content: Content | undefined): boolean => content?.word === service.word;
