// What the API server accepts as the spec of a NetworkPolicy. One that it refuses isolates nothing.
import * as z from 'zod';
import { cidrOf, contains, parseCidr } from '../../core/cidr.js';
import { MAX_PORT, PROTOCOLS } from './ports.js';

const NAME = '[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?';
const DNS_LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
export const LABEL_KEY = new RegExp(`^(?:(?=[^/]{1,253}/)${DNS_LABEL}(?:\\.${DNS_LABEL})*/)?${NAME}$`);
export const LABEL_VALUE = new RegExp(`^(?:${NAME})?$`);
export const OBJECT_NAME = new RegExp(`^(?=.{1,253}$)${DNS_LABEL}(?:\\.${DNS_LABEL})*$`);
const PORT_NAME = /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*$/;
const IPV4_MAPPED = cidrOf('::ffff:0:0/96');

const labelKey = z.string().regex(LABEL_KEY, 'is no label key');
/** To the API server, null is empty text. */
const labelValue = z.preprocess((value) => value ?? '', z.string().regex(LABEL_VALUE, 'is no label value'));

const requirement = z
  .strictObject({
    key: labelKey,
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(labelValue).nullish(),
  })
  .refine(
    ({ operator, values }) => operator.endsWith('In') === Boolean(values?.length),
    'In and NotIn need values, and the other operators take none',
  );

const selector = z.strictObject({
  // zod passes over a `__proto__` key, which is no label key.
  matchLabels: z
    .custom((value) => !Object.hasOwn(Object(value) as object, '__proto__'), 'has a key that is no label key')
    .pipe(z.record(labelKey, labelValue))
    .nullish(),
  matchExpressions: z.array(requirement).nullish(),
});

export const range = z.string().transform((text, context) => {
  const cidr = parseCidr(text);
  if (cidr && !contains(IPV4_MAPPED, cidr)) return cidr;
  context.addIssue({ code: 'custom', message: 'is no IPv4 or IPv6 range' });
  return z.NEVER;
});

const ipBlock = z
  .strictObject({ cidr: range, except: z.array(range).nullish() })
  .refine(
    ({ cidr, except }) => (except ?? []).every((hole) => contains(cidr, hole) && hole.text !== cidr.text),
    'each except must lie strictly within the cidr',
  );

const peer = z
  .strictObject({ ipBlock: ipBlock.nullish(), podSelector: selector.nullish(), namespaceSelector: selector.nullish() })
  .refine(
    (given) => Boolean(given.ipBlock) !== Boolean(given.podSelector ?? given.namespaceSelector),
    'needs either an ipBlock or selectors',
  );

const portNumber = z.int().min(1).max(MAX_PORT);
const port = z
  .strictObject({
    protocol: z.enum(PROTOCOLS).nullish(),
    port: z.union([portNumber, z.string().regex(PORT_NAME)], 'is no port number or name').nullish(),
    endPort: portNumber.nullish(),
  })
  .refine(
    (given) => !given.endPort || (typeof given.port === 'number' && given.port <= given.endPort),
    'endPort needs a port number that is not above it',
  );

const peers = z.array(peer).nullish();
const ports = z.array(port.nullable()).nullish();

export const policySpec = z.strictObject({
  podSelector: selector.nullish(),
  policyTypes: z
    .array(z.enum(['Ingress', 'Egress']))
    .max(2)
    .nullish(),
  ingress: z.array(z.strictObject({ from: peers, ports }).nullable()).nullish(),
  egress: z.array(z.strictObject({ to: peers, ports }).nullable()).nullish(),
});

export type PolicySpec = z.output<typeof policySpec>;
export type SelectorSpec = z.output<typeof selector>;
export type PeerSpec = z.output<typeof peer>;
export type PortSpec = z.output<typeof port>;
