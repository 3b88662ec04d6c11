import { refusalIn } from '../core/admission/refusal.js';
import type { Metadata } from '../core/api-objects.js';
import { messageOf } from '../core/errors.js';
import type { Kind } from '../core/kinds.js';
import type { PrunerKeys } from '../core/labels.js';
import { unless } from './api-error.js';
import type { Client, Version } from './client.js';

/** The admission policies let the pruner's account delete a Job or a claim. A person must first say that it is meant. */
export async function deleteAsMeant(
  cluster: Client,
  { name, keys }: { readonly name: string; readonly keys: PrunerKeys },
  kind: Kind,
  object: Version,
): ReturnType<Client['delete']> {
  try {
    return await cluster.delete(kind, object);
  } catch (error) {
    if (!refusalIn(messageOf(error), name)?.includes(keys.allowDeletion)) throw error;
  }
  const allow = (value: string | null, resourceVersion?: string): Promise<Metadata | undefined> =>
    cluster
      .patch(kind, object, { metadata: { resourceVersion, annotations: { [keys.allowDeletion]: value } } })
      .catch(unless(404, 409));
  const allowed = await allow('true', object.resourceVersion);
  if (!allowed) return 'changed';
  let outcome: Awaited<ReturnType<Client['delete']>> | undefined;
  try {
    outcome = await cluster.delete(kind, allowed);
    return outcome;
  } finally {
    if (outcome !== 'deleted') await allow(null);
  }
}
