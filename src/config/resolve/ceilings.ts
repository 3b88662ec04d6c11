// What a run may name, by its caller's allowedImages, requireDigests and allowedSecrets.
import { fullImageName, rewriteImage } from '../../core/images.js';
import { matchesImage, matchesPattern } from '../../core/patterns.js';
import { quote, type TextMap } from '../../core/text.js';
import type { Caller, Installation } from '../model.js';
import type { Place } from '../place.js';

/** The image that a pod gets for one that was typed. */
export function finalImage(image: string, rewrites: TextMap, place: Place): string {
  const rewritten = rewriteImage(image, rewrites);
  if (rewritten !== image && !fullImageName(rewritten)) {
    place.report(`imageRewrites turns ${image} into ${quote(rewritten)}, which is no image; correct the rewrite`);
  }
  return rewritten;
}

/** The image that a run's container gets. `allowedImages` may match the name as typed or as rewritten. */
export function permittedImage(typed: string, { imageRewrites }: Installation, caller: Caller, place: Place): string {
  const image = finalImage(typed, imageRewrites, place);
  const { name, allowedImages, requireDigests } = caller;
  if (allowedImages && !allowedImages.some((pattern) => matchesImage(pattern, typed) || matchesImage(pattern, image))) {
    place.report(
      `${fullImageName(typed)} is not among ${name}'s allowedImages (${listed(allowedImages)}); use one of those, or add it to allowedImages`,
    );
  }
  if (requireDigests && !image.includes('@')) {
    place.report(`${typed} has no digest, and ${name} has requireDigests; write ${typed}@sha256:DIGEST`);
  }
  return image;
}

export function checkSecret(secret: string, caller: Caller, place: Place): void {
  const { name, allowedSecrets, artifactStore } = caller;
  const purpose = allowedSecrets?.includes(secret) ? undefined : purposeOf(secret, caller);
  if (secret === artifactStore?.secret) {
    place.report(`${secret} is the credential of ${name}'s artifactStore, which no run may read; use another Secret`);
  } else if (purpose) {
    const list = [...(allowedSecrets ? ['...'] : ["'*'"]), secret].join(', ');
    place.report(
      `${secret} is ${purpose}, which runs may read only where it is allowed by name; use another Secret, or give ${name} allowedSecrets: [${list}]`,
    );
  } else if (allowedSecrets && !allowedSecrets.some((pattern) => matchesPattern(pattern, secret))) {
    place.report(
      `${secret} is not among ${name}'s allowedSecrets (${listed(allowedSecrets)}); use one of those, or add it to allowedSecrets`,
    );
  }
}

/** What a Secret is reserved for, if it is not meant for runs. */
function purposeOf(secret: string, { imagePullSecrets, services }: Caller): string | undefined {
  if (imagePullSecrets.includes(secret)) return 'a pull Secret';
  const service = services.find(({ secrets }) => secrets.some((each) => each.secret === secret));
  return service && `a Secret of the shared service ${service.name}`;
}

export function listed(patterns: readonly string[]): string {
  return patterns.slice(0, 10).join(', ') + (patterns.length > 10 ? ', ...' : '') || 'none';
}
