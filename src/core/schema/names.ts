// Text and names, as Kubernetes and Paddock take them.
import type * as z from 'zod';
import { LIMITS } from '../limits.js';
import { anyScalar, Refusal, scalar } from './shapes.js';

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_VALUE = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;
const LOWER_CASE_WORDS = 'lower-case letters, digits and -, with a letter or digit at each end';

function readText(text: string): string | Refusal {
  if (/[\0\p{Surrogate}]/u.test(text))
    return new Refusal('holds a NUL or invalid Unicode, which cannot be passed to a process; remove that character');
  const bytes = Buffer.byteLength(text);
  return bytes > LIMITS.textBytes ? new Refusal(`has ${bytes} bytes; shorten it to ${LIMITS.textBytes}`) : text;
}

export const textOrEmpty = anyScalar(['string', 'number', 'boolean'], readText);
export const text = scalar(['string', 'number', 'boolean'], readText);

export function patterned(pattern: RegExp, most: number, form: string): z.ZodType<string> {
  return scalar(['string', 'number'], (name) => {
    if (name.length > most) return new Refusal(`is too long: ${name.length} characters; shorten it to ${most}`);
    return pattern.test(name) ? name : new Refusal(`is not valid here; use ${form}`);
  });
}

export const dnsLabel = patterned(DNS_LABEL, 63, LOWER_CASE_WORDS);
export const objectName = patterned(DNS_SUBDOMAIN, 253, `dots, ${LOWER_CASE_WORDS}`);
export const callerName = patterned(/^[a-z0-9]([-a-z0-9_.]*[a-z0-9])?$/, 63, `dots, _, ${LOWER_CASE_WORDS}`);
export const entryName = patterned(/^[A-Za-z0-9][-\w.]*$/, 63, 'letters, digits, dots, _ and -');
export const roleName = patterned(/^(?!\.\.?$)[!-$&-.0-~]+$/, 253, "a ClusterRole's name, without spaces, / or %");
export const secretKey = patterned(/^(?!\.$|\.\.)[-\w.]+$/, 253, 'letters, digits, dots, _ and -');
export const variableName = patterned(
  /^(?!\.$|\.\.)[-A-Za-z_.][-\w.]*$/,
  253,
  'letters, _, and digits after the first',
);
export const namePrefix = patterned(/^[a-z0-9][-a-z0-9]*$/, 31, 'lower-case letters, digits and -, with no - in front');

export const serviceAccount = scalar(['string'], (typed) => {
  const [namespace, name, ...more] = typed.split('/');
  const fits = more.length === 0 && dnsLabel.safeParse(namespace).success && objectName.safeParse(name).success;
  return fits ? typed : new Refusal('is not valid here; use namespace/name, in lower case');
});

export function letterFirstLabel(most: number): z.ZodType<string> {
  return patterned(/^[a-z]([-a-z0-9]*[a-z0-9])?$/, most, `${LOWER_CASE_WORDS}, and a letter first`);
}

export function isQualifiedName(key: string): boolean {
  const [name = '', domain, ...more] = key.split('/').reverse();
  const domainFits = domain === undefined || (domain.length <= 253 && DNS_SUBDOMAIN.test(domain));
  return more.length === 0 && domainFits && LABEL_VALUE.test(name);
}

export const labelKey = scalar(['string'], (key) => {
  if (key === 'constructor') return new Refusal('is a key that cdk8s cannot write; choose another');
  return isQualifiedName(key)
    ? key
    : new Refusal('is no valid key; write name or example.com/name, the name in 63 characters');
});

export const labelValue = anyScalar(['string', 'number', 'boolean'], (value) =>
  value === '' || LABEL_VALUE.test(value)
    ? value
    : new Refusal(
        'is no label value; use at most 63 letters, digits, dots, _ and -, with a letter or digit at each end',
      ),
);
