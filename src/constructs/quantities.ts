import type { Resources } from '../config/model.js';
import { ifAny } from '../core/collections.js';
import type { TextMap } from '../core/text.js';
import { k8s } from './k8s.js';

/** A plain string where a `Quantity` belongs would be written as `{}`. */
export function quantities(amounts: TextMap): Record<string, k8s.Quantity> | undefined {
  return ifAny(
    Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, k8s.Quantity.fromString(amount)])),
  );
}

export function requirements(resources: Resources): k8s.ResourceRequirements | undefined {
  const [requests, limits] = [quantities(resources.requests), quantities(resources.limits)];
  return requests || limits ? { requests, limits } : undefined;
}
