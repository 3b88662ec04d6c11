import { Accounts, Bindings } from './access.js';
import { Fence } from './fence.js';
import { Namespace } from './namespace.js';
import { Quotas } from './quotas.js';

/** All that a caller gets, by topic, in the order in which to apply it. Each topic is one file of the output. */
export const CALLER_PARTS = Object.entries({
  namespace: Namespace,
  'network-policies': Fence,
  quotas: Quotas,
  access: Bindings,
  accounts: Accounts,
});
