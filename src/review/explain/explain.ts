// Whether one pod of a caller may reach one destination, and why.
import { parseAddress } from '../../core/cidr.js';
import { InputError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { kindOf } from '../fence/pod-classes.js';
import { policiesOf } from '../fence/policies.js';
import { servicesOf } from '../fence/services.js';
import type { Output } from '../../manifests/output.js';
import { addressSet } from '../network/addresses.js';
import { formatPorts, MAX_PORT, portRange, type Ports, PROTOCOLS } from '../network/ports.js';
import { isUnmodelledPolicy } from '../network/unmodelled.js';
import { byPolicies, byProxy, type Evidence, toService } from './routes.js';
import { sourceOf } from './source.js';

export interface Question {
  readonly source: string;
  readonly pod?: 'open' | 'limited' | 'proxy';
  /** An address, a service of the caller, or a host name for a task with an allow list. */
  readonly destination: string;
  /** `443` or `53/udp`. */
  readonly port: string;
}

export interface Explanation {
  readonly allowed: boolean;
  readonly summary: string;
  readonly reasons: readonly Evidence[];
  readonly warnings: readonly string[];
}

export function explain(output: Output, question: Question): Explanation {
  const { destination } = question;
  const source = sourceOf(output, question.source, question.pod);
  const [ports, port] = portOf(question.port);
  const address = parseAddress(destination.replace(/^\[(.*)\]$/, '$1'));
  const addresses = address && addressSet(address);
  const service = servicesOf(source.caller, output.installation.keys).get(destination);
  const isLimited = kindOf(source.labels, output.installation.keys) === 'limited';
  if (!addresses && !service && !(isLimited && /^(?:[\w-]+\.)*[a-z][\w-]*\.?$/i.test(destination))) {
    throw InputError.at(
      '',
      `${quote(destination)} is no IP address and no service of the caller; a host name can be asked about only for a limited task`,
    );
  }

  const direct = service ? toService(source, service, ports) : addresses && byPolicies(source, addresses, ports);
  const entry = `${destination.toLowerCase().replace(/\.$/, '')}:${port}`;
  const proxied = isLimited && !service && !direct?.allowed ? byProxy(source, entry, addresses, ports) : undefined;
  const allowed = Boolean(direct?.allowed || proxied?.allowed);
  return {
    allowed,
    summary: `${source.title} ${allowed ? 'may' : 'may not'} reach ${destination} on ${formatPorts(ports)}${proxied?.allowed ? ', through its proxy' : ''}`,
    reasons: [...(direct?.reasons ?? []), ...(proxied?.reasons ?? [])],
    warnings: [
      ...source.caller.manifests
        .filter(isUnmodelledPolicy)
        .map(({ place, kind }) => `${place} ${kind} is not modelled`),
      ...policiesOf(source.caller).flatMap(({ manifest, refusal }) =>
        refusal
          ? [`${manifest.place} the API server would refuse ${manifest.name}, so it counts for nothing: ${refusal}`]
          : [],
      ),
    ],
  };
}

function portOf(text: string): [Ports, number] {
  const [, digits, name = 'TCP'] = /^([1-9]\d{0,4})(?:\/(\w+))?$/.exec(text) ?? [];
  const protocol = PROTOCOLS.find((known) => known === name.toUpperCase());
  const port = Number(digits);
  if (!protocol || !(port <= MAX_PORT)) throw InputError.at('', `${quote(text)} is no port; write 443, or 53/udp`);
  return [portRange(protocol, port, port), port];
}
