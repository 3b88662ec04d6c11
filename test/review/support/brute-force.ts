// The API's description of NetworkPolicy, applied to one packet at a time. It shares no code with the evaluator.
import ipaddr from 'ipaddr.js';

function selects(selector, labels) {
  const holds = ({ key, operator, values }) => {
    if (operator === 'Exists') return key in labels;
    if (operator === 'DoesNotExist') return !(key in labels);
    return values.includes(labels[key]) === (operator === 'In');
  };
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value) &&
    (selector.matchExpressions ?? []).every(holds)
  );
}

/** Parsing the same few texts again would be nine tenths of a property test's time. */
function cached(parse) {
  const known = new Map();
  return (text) => known.get(text) ?? known.set(text, parse(text)).get(text);
}
const [addressOf, rangeOf] = [cached((text) => ipaddr.parse(text)), cached((text) => ipaddr.parseCIDR(text))];

function within(address, cidr) {
  const [parsed, range] = [addressOf(address), rangeOf(cidr)];
  return parsed.kind() === range[0].kind() && parsed.match(range);
}

function peerMatches({ ipBlock, podSelector = {}, namespaceSelector }, home, other, namespaces) {
  if (typeof other === 'string') {
    return ipBlock && within(other, ipBlock.cidr) && !(ipBlock.except ?? []).some((hole) => within(other, hole));
  }
  if (ipBlock) return false;
  const { namespace, labels } = other.metadata;
  const namespaceLabels = { ...namespaces[namespace], 'kubernetes.io/metadata.name': namespace };
  return (
    (namespaceSelector ? selects(namespaceSelector, namespaceLabels) : namespace === home) &&
    selects(podSelector, labels)
  );
}

function portMatches(entry, to, protocol, port) {
  if ((entry.protocol ?? 'TCP') !== protocol) return false;
  if (entry.port === undefined) return true;
  if (typeof entry.port === 'number') return entry.port <= port && port <= (entry.endPort ?? entry.port);
  const declared = typeof to === 'string' ? [] : to.spec.containers[0].ports;
  return declared.some(
    (own) => own.name === entry.port && (own.protocol ?? 'TCP') === protocol && own.containerPort === port,
  );
}

/** `from` and `to` are Pod objects or addresses. */
export function allows({ policies, namespaces }, from, to, protocol, port) {
  const side = (own, other, type, peersKey) => {
    if (typeof own === 'string') return true;
    const selecting = policies.filter(({ metadata, spec }) => {
      const defaults = spec.egress?.length ? ['Ingress', 'Egress'] : ['Ingress'];
      const types = spec.policyTypes?.length ? spec.policyTypes : defaults;
      return (
        metadata.namespace === own.metadata.namespace &&
        types.includes(type) &&
        selects(spec.podSelector, own.metadata.labels)
      );
    });
    const ruleMatches = (rule) =>
      (!rule[peersKey]?.length ||
        rule[peersKey].some((peer) => peerMatches(peer, own.metadata.namespace, other, namespaces))) &&
      (!rule.ports?.length || rule.ports.some((entry) => portMatches(entry, to, protocol, port)));
    return selecting.length === 0 || selecting.some(({ spec }) => (spec[type.toLowerCase()] ?? []).some(ruleMatches));
  };
  return side(from, to, 'Egress', 'to') && side(to, from, 'Ingress', 'from');
}
