// Random policies beside the real ones. Whatever a single packet shows, verify and diff must have noticed.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diff } from '../../../src/review/diff/diff.js';
import { readManifests } from '../../../src/manifests/manifest.js';
import { readOutput } from '../../../src/manifests/output.js';
import { isBreach } from '../../../src/review/verify/findings.js';
import { verify } from '../../../src/review/verify/verify.js';
import { ANA as LASTING_ANA } from '../../support/config.js';
import { allows } from '../support/brute-force.js';
import { NETWORK, PROXY } from '../support/hand-edits.js';
import * as lasting from '../support/lasting.js';
import { fileOf, pod, policy } from '../support/manifests.js';
import { policySpec, selectorOver } from '../support/random-policies.js';
import { ANA, BOB, installation } from '../support/repository.js';
import { sideOf } from '../support/review.js';

const PACKETS = [
  ['TCP', 80],
  ['TCP', 91],
  ['UDP', 80],
  ['SCTP', 1],
  ['TCP', 3128],
  ['TCP', 65535],
];
const NAMED = [
  { name: 'web', containerPort: 80 },
  { name: 'admin', containerPort: 91 },
];
const OUTSIDE = ['169.254.169.254', '10.1.0.0', '203.0.113.1', 'fd00:ec2::254', 'fd01::'];

const policiesIn = (tree) =>
  readManifests(tree)
    .filter(({ kind }) => kind === 'NetworkPolicy')
    .map(({ body }) => body);
const podWith = (namespace, labels) => pod(namespace, 'p', JSON.parse(JSON.stringify(labels)), NAMED);
const label = (end, key) => end.metadata?.labels[key];

/** Adds each `spec` as a policy to the namespace of the pods `own`. `isForbidden` is the guarantees, said of one packet. */
function expectSound({ tree, own, others, ports, spec, isForbidden }) {
  const { namespace } = own[0].metadata;
  const [base, policies] = [{ folder: 'dist', tree }, policiesIn(tree)];
  const passes = (extra, packet) => allows({ policies: [...policies, ...extra], namespaces: {} }, ...packet);
  const denied = own
    .flatMap((one) =>
      [...own, ...others, ...OUTSIDE].flatMap((other) =>
        ports.flatMap((port) => [
          [one, other, ...port],
          [other, one, ...port],
        ]),
      ),
    )
    .filter((packet) => !passes([], packet));
  const seen = { forbidden: 0, verified: 0 };
  const property = fc.property(spec, (each) => {
    const added = policy(namespace, 'extra', each);
    const gained = denied.filter((packet) => passes([added], packet));
    const head = { ...base, tree: [...tree, fileOf(`callers/${namespace}/extra.yaml`, JSON.stringify(added))] };
    const holds = !verify(readOutput(head.tree, 'dist')).some(isBreach);
    if (gained.length > 0)
      expect(diff(base, head).map(({ area, effect }) => `${effect} ${area}`)).toContain('widen network');
    if (gained.some(isForbidden)) expect(holds).toBe(false);
    seen.forbidden += Number(gained.some(isForbidden));
    seen.verified += Number(holds);
  });
  fc.assert(property, { numRuns: 200, seed: 5 });
  expect(Math.min(seen.forbidden, seen.verified)).toBeGreaterThan(30);
}

test('a policy that lets a new packet through widens, and breaks a guarantee if the packet is forbidden', () => {
  const { tree } = sideOf(installation());
  const list = policiesIn(tree)
    .map(({ metadata }) => metadata.labels[PROXY])
    .find(Boolean);
  const podsIn = (namespace) =>
    [undefined, 'limited', 'proxy', 'odd'].flatMap((network) =>
      [undefined, list].map((proxy) => podWith(namespace, { [NETWORK]: network, [PROXY]: proxy })),
    );
  const isForbidden = ([from, to]) => {
    if (typeof to === 'string') return to !== '203.0.113.1' || label(from, NETWORK) === 'limited';
    if (from.metadata?.namespace !== to.metadata.namespace) return true;
    const isLink =
      label(from, NETWORK) === 'limited' &&
      label(to, NETWORK) === 'proxy' &&
      label(to, PROXY) &&
      label(from, PROXY) === label(to, PROXY);
    return !isLink && (label(from, NETWORK) === 'limited' || ['limited', 'proxy'].includes(label(to, NETWORK)));
  };
  const spec = policySpec(
    selectorOver([NETWORK, PROXY], ['limited', 'proxy', list]),
    selectorOver(['kubernetes.io/metadata.name'], [ANA, BOB]),
  );
  expectSound({ tree, own: podsIn(ANA), others: podsIn(BOB), ports: PACKETS, spec, isForbidden });
});

test('so does one beside services, even in nearly the form of their own', () => {
  const { SERVICE, USES, NETWORK: network } = lasting;
  const PORTS = { db: [5432], cache: [80, 443] };
  const podsIn = (namespace) =>
    Object.keys(PORTS).flatMap((name) => [
      ...[undefined, 'limited'].map((own) => podWith(namespace, { [network]: own, [USES + name]: 'true' })),
      ...['service', 'limited'].map((own) => podWith(namespace, { [network]: own, [SERVICE]: name })),
    ]);
  const own = [...podsIn(LASTING_ANA), podWith(LASTING_ANA, {}), podWith(LASTING_ANA, { [network]: 'limited' })];
  const isForbidden = ([from, to, protocol, port]) => {
    if (typeof to === 'string') return to !== '203.0.113.1' || label(from, network) === 'limited';
    if (from.metadata?.namespace !== to.metadata.namespace) return true;
    const service = label(to, SERVICE);
    if (service) return !(label(from, USES + service) && protocol === 'TCP' && PORTS[service].includes(port));
    return label(from, network) === 'limited' || label(to, network) === 'limited';
  };

  const anySelector = selectorOver([network, SERVICE, `${USES}db`], ['limited', 'service', 'db', 'true']);
  const namespaces = selectorOver(['kubernetes.io/metadata.name'], [LASTING_ANA, 'other']);
  const mostly = (usual, other) => fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, other);
  const users = fc
    .constantFrom('db', 'db', 'cache')
    .chain((name) => mostly({ matchLabels: { [USES + name]: 'true' } }, anySelector));
  const served = mostly({ matchLabels: { [SERVICE]: 'db' } }, anySelector);
  const ports = fc.constantFrom(
    [{ port: 5432 }],
    [{ port: 80 }],
    [{ port: 'web' }],
    [{ port: 5432, protocol: 'UDP' }],
    [],
  );
  const scope = mostly({}, fc.record({ namespaceSelector: namespaces }));
  const nearLink = fc.tuple(fc.boolean(), users, served, ports, scope).map(([isInbound, from, to, open, where]) =>
    isInbound
      ? { podSelector: to, ingress: [{ from: [{ podSelector: from, ...where }], ports: open }] }
      : {
          podSelector: from,
          policyTypes: ['Egress'],
          egress: [{ to: [{ podSelector: to, ...where }], ports: open }],
        },
  );
  expectSound({
    tree: lasting.usualTree(),
    own,
    others: podsIn('other'),
    ports: [
      ['TCP', 5432],
      ['TCP', 80],
      ['UDP', 5432],
    ],
    spec: fc.oneof(nearLink, nearLink, policySpec(anySelector, namespaces)),
    isForbidden,
  });
});
