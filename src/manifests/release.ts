// What Paddock's own containers must be differs between releases, so each release proves only its own output.
import { InputError } from '../core/errors.js';
import { thisRelease } from '../core/scripts.js';
import { printable } from '../core/text.js';
import { annotationOf } from './manifest.js';
import type { Output } from './output.js';
import { systemNamespaceOf } from './recorded.js';

/** What wrote the output, unless this release did. A missing system Namespace breaks a guarantee instead. */
export function otherRelease(output: Output): string | undefined {
  const namespace = systemNamespaceOf(output);
  const release = annotationOf(namespace, output.installation.keys.release);
  if (!namespace || release === thisRelease()) return undefined;
  return release === undefined ? 'an earlier release of Paddock' : `Paddock ${release}`;
}

export function refuseOtherRelease(output: Output): void {
  const release = otherRelease(output);
  if (release === undefined) return;
  const problem = `is the output of ${printable(release)}, and Paddock ${thisRelease()} proves only its own`;
  throw InputError.at(output.folder, `${problem}; run paddock synth`);
}
