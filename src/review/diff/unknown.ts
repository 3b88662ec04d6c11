// What keeps a comparison from being whole. Behind each of these there may be a change of any effect.
import type { CallerOutput, Output } from '../../manifests/output.js';
import { runSettingsOf, systemNamespaceOf } from '../../manifests/recorded.js';
import { otherRelease } from '../../manifests/release.js';
import type { Manifest } from '../../manifests/manifest.js';
import { type Phrase, say } from '../phrase.js';
import type { Change } from './change.js';

export function unknown(text: Phrase, details: readonly string[] = []): Change {
  return { area: 'platform', effect: 'unknown', text, details: details.map((detail) => say`${detail}`) };
}

export function unprovedGuarantees(after: Output): Change[] {
  const release = otherRelease(after);
  if (release === undefined) return [];
  return [unknown(say`${after.folder} is the output of ${release}, so no guarantee is proved; run ${'paddock synth'}`)];
}

export function unrecordedSettings(before: Output, callers: readonly CallerOutput[]): Change[] {
  const lacks = (namespace: Manifest | undefined): boolean =>
    namespace !== undefined && !runSettingsOf(namespace, before.installation.keys);
  const names = callers.filter(({ namespaceObject }) => lacks(namespaceObject)).map(({ name }) => name);
  if (names.length === 0 && !lacks(systemNamespaceOf(before))) return [];
  const text = say`the base does not record its ceilings, pools and other settings for runs, so a change to them cannot be seen; compare the two configs yourself`;
  return [{ ...unknown(text), callers: names }];
}
