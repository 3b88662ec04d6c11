// Quantities, and the names of what they measure.
import type * as z from 'zod';
import { formatQuantity, millisOf, parseQuantity } from '../quantity.js';
import { suggest } from '../suggest.js';
import { optional, removable } from './keys.js';
import { isQualifiedName } from './names.js';
import { mapOf, object, Refusal, scalar, unlessEmpty } from './shapes.js';

const COMPUTE = ['cpu', 'memory', 'ephemeral-storage'];
const QUOTA_KEYS = [
  ...COMPUTE.flatMap((name) => [`requests.${name}`, `limits.${name}`, name]),
  ...'requests.storage persistentvolumeclaims pods configmaps secrets replicationcontrollers resourcequotas'.split(' '),
  ...'services services.loadbalancers services.nodeports'.split(' '),
];

function readQuantity(text: string): string | Refusal {
  const quantity = parseQuantity(text);
  if (quantity) return formatQuantity(quantity);
  const [, amount, unit] = /^([\d.]{1,20}) ?([kmgtp])i?b?$/i.exec(text) ?? [];
  const letter = unit?.toUpperCase();
  const mend = letter ? `${amount}${letter === 'K' ? 'k' : letter} or ${amount}${letter}i` : '2, 500m, 8G or 8Gi';
  return new Refusal(`is no quantity; write ${mend}`);
}

const quantity = scalar(['number', 'string'], readQuantity);

export const volumeSize = scalar(['number', 'string'], (text) => {
  const size = readQuantity(text);
  if (size instanceof Refusal) return size;
  return millisOf(size) < 1_000_000_000n ? new Refusal('is under a megabyte; write 500Mi or 2Gi') : wholeBytes(size);
});

const resourceName = scalar(['string'], (name) =>
  COMPUTE.includes(name) || /^hugepages-\d+[KMG]i$/.test(name) || (name.includes('/') && isQualifiedName(name))
    ? name
    : new Refusal(`is no resource; ${suggest(name, COMPUTE, 'a name such as nvidia.com/gpu')}`),
);

/** The API server accepts any other key with a domain too, but such a key limits nothing. */
const COUNTED = /^count\/|^requests\.|\.k8s\.io\/|^openshift\.io\//;

const quotaKey = scalar(['string'], (name) => {
  if (QUOTA_KEYS.includes(name) || /^(requests\.)?hugepages-\w+$/.test(name)) return name;
  if (!name.includes('/') || !isQualifiedName(name)) {
    return new Refusal(`is not what a quota counts; ${suggest(name, QUOTA_KEYS, 'write a key such as requests.cpu')}`);
  }
  return COUNTED.test(name)
    ? name
    : new Refusal(`would limit nothing; write requests.${name.replace(/^limits\./, '')}`);
});

const isInBytes = (name: string): boolean => /(memory|storage)$|hugepages-/.test(name);

/** `1.2Gi` is no whole number of bytes, of which the API server warns. */
function wholeBytes(amount: string): string {
  const millis = millisOf(amount);
  return millis % 1000n === 0n ? amount : formatQuantity({ millis: (millis / 1000n + 1n) * 1000n, binary: false });
}

function withWholeBytes<Amount extends string | null>(
  amounts: Record<string, Amount>,
): Record<string, Amount | string> {
  const rounded = ([name, amount]: [string, Amount]): [string, Amount | string] => [
    name,
    amount && isInBytes(name) ? wholeBytes(amount) : amount,
  ];
  return Object.fromEntries(Object.entries(amounts).map(rounded));
}

/** Refuses fractions such as half a GPU, and `512m` of memory, which is half a byte. */
function checkAmounts(amounts: Record<string, string | null>, context: z.RefinementCtx): void {
  for (const [name, amount] of Object.entries(amounts)) {
    if (amount === null || /(^|\.)cpu$/.test(name)) continue;
    const millis = millisOf(amount);
    const inBytes = isInBytes(name);
    if (inBytes ? millis === 0n || millis >= 1_000_000n : millis % 1000n === 0n) continue;
    const message = inBytes
      ? `${amount} is under a kilobyte, since m means a thousandth and no unit means bytes; write Mi or Gi`
      : `${amount} is no whole number; this is counted in whole units`;
    context.addIssue({ code: 'custom', path: [name], message });
  }
}

export const amounts = mapOf(resourceName, quantity).superRefine(checkAmounts).transform(withWholeBytes);
const removableAmounts = mapOf(resourceName, quantity.nullable()).superRefine(checkAmounts).transform(withWholeBytes);

const REQUESTS = { description: "A container's resource requests.", example: { cpu: '500m', memory: '1Gi' } };
const LIMITS = { description: "A container's resource limits.", example: { memory: '2Gi' } };

export const resources = object({
  requests: optional(unlessEmpty(amounts), REQUESTS),
  limits: optional(unlessEmpty(amounts), LIMITS),
});
export const removableResources = object({
  requests: removable(unlessEmpty(removableAmounts), REQUESTS),
  limits: removable(unlessEmpty(removableAmounts), LIMITS),
});
export const quota = mapOf(quotaKey, quantity.nullable()).superRefine(checkAmounts).transform(withWholeBytes);
