import { quote, type TextMap } from '../../core/text.js';
import { fullImageName, rewriteImage } from '../../core/images.js';
import type { Place } from '../place.js';

/** The image that a pod gets for one that was typed. */
export function finalImage(image: string, rewrites: TextMap, place: Place): string {
  const rewritten = rewriteImage(image, rewrites);
  if (rewritten !== image && !fullImageName(rewritten)) {
    place.report(`imageRewrites turns ${image} into ${quote(rewritten)}, which is no image; mend the rewrite`);
  }
  return rewritten;
}
