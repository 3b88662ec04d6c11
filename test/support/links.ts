// Three callers, of which search may call payments.
import { createHash } from 'node:crypto';
import { ARGOCD, ISSUER } from './config.js';

export const namespaceOf = (subject) =>
  `paddock-${createHash('sha256').update(`${ISSUER}\0${subject}`).digest('hex').slice(0, 16)}`;

/** The settings of payments and of search for one link. Each argument adds keys to one half. */
export function link(ingress = {}, egress = ingress) {
  return {
    payments: { allowedIngress: { search: { caller: 'search', ports: [8080], ...ingress } } },
    search: { allowedEgress: { payments: { caller: 'payments', ports: [8080], ...egress } } },
  };
}

/** The files of a config. `callers` has settings by name, and `main` adds keys to paddock.yaml. */
export function teams(callers = {}, main = {}) {
  const files = Object.entries({ payments: {}, search: {}, mail: {}, ...callers }).map(([name, settings]) => [
    `config/callers/${name}.yaml`,
    { subject: name, ...settings },
  ]);
  return {
    'config/paddock.yaml': { argocd: ARGOCD, ...main, defaults: { issuer: ISSUER, ...main.defaults } },
    ...Object.fromEntries(files),
  };
}
