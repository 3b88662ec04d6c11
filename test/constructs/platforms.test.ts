import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cidrOf, complement, contains } from '../../src/core/cidr.js';
import { ANA, configOf, load, podOf, problemsOf, render, runOf } from '../support/config.js';

const PLATFORMS = ['eks', 'gke', 'aks', 'openshift', 'k3s'];
const LISTED = { network: { allow: ['example.com'] } };
const ANA_WITH_ALL = {
  accounts: { cloud: {} },
  allowedEgress: { db: { cidr: '10.1.0.0/24', ports: [5432] }, db6: { cidr: 'fd00:1::/64' } },
};

const rendered = (main, ana = {}, runs = { job: runOf({ ...LISTED, keep: [{ path: '/cache' }] }) }) =>
  render(configOf({ main: { networkPolicy: 'enforced', ...main }, ana, runs }));
const pod = (main, task = {}, ana = {}) => podOf(task, { main: { networkPolicy: 'enforced', ...main }, ana });
const blocksOf = ({ spec }) => (spec.egress ?? []).flatMap(({ to = [] }) => to.flatMap(({ ipBlock }) => ipBlock ?? []));
const familiesOf = (policy) => [...new Set(blocksOf(policy).map(({ cidr }) => cidrOf(cidr).family))];
const templatesOf = (objects) =>
  objects
    .flatMap(({ spec }) => (spec?.jobTemplate?.spec ?? spec)?.template ?? [])
    .filter(({ spec }) => spec.containers);
const variable = ({ spec }, name) => spec.initContainers.at(-1).env.find((each) => each.name === name).value;

function rulesOf(policy) {
  const names = policy.metadata.annotations['paddock.dev/rules'].split(',');
  return Object.fromEntries(names.map((name, index) => [name, policy.spec.egress[index]]));
}

async function isOnTheInternet(main, address, ana = {}) {
  const { internet } = rulesOf((await rendered(main, ana)).find('NetworkPolicy', 'paddock-egress'));
  return internet.to.some(({ ipBlock }) => contains(cidrOf(ipBlock.cidr), cidrOf(`${address}/32`)));
}

test('a complement holds each address that no hole does, once', () => {
  const hole = fc
    .tuple(fc.nat(255), fc.integer({ min: 24, max: 32 }))
    .map(([last, bits]) => cidrOf(`10.0.0.${last}/${bits}`));
  const addresses = Array.from({ length: 256 }, (_, last) => cidrOf(`10.0.0.${last}/32`));
  const property = fc.property(fc.array(hole, { maxLength: 6 }), (holes) => {
    const blocks = complement(cidrOf('10.0.0.0/24'), holes).map(cidrOf);
    expect(addresses.map((address) => blocks.filter((block) => contains(block, address)).length)).toEqual(
      addresses.map((address) => (holes.some((each) => contains(each, address)) ? 0 : 1)),
    );
  });
  fc.assert(property, { seed: 1 });
});

describe.each(PLATFORMS)('on %s', (platform) => {
  test.for([
    [['IPv4'], [4]],
    [['IPv6'], [6]],
    [
      ['IPv6', 'IPv4'],
      [4, 6],
    ],
  ])('with %j no policy has an except, mixes families or names another', async ([ipFamilies, families]) => {
    const policies = (await rendered({ platform, ipFamilies }, ANA_WITH_ALL)).all('NetworkPolicy');
    expect(policies.flatMap(blocksOf).filter(({ except }) => except)).toEqual([]);
    expect(policies.map(familiesOf).filter(({ length }) => length > 1)).toEqual([]);
    expect([...new Set(policies.flatMap(familiesOf))]).toEqual(families);
    // kube-router rewrites ::/0 to ranges that include private ones.
    expect(policies.flatMap(blocksOf).filter(({ cidr }) => cidr.endsWith('/0'))).toEqual([]);
  });

  test('the egress policy itself closes the way to proxies and shared services', async () => {
    const { namespace } = rulesOf((await rendered({ platform })).find('NetworkPolicy', 'paddock-egress'));
    const others = { key: 'paddock.dev/network', operator: 'NotIn', values: ['proxy', 'service'] };
    expect(namespace).toEqual({ to: [{ podSelector: { matchExpressions: [others] } }] });
  });

  test('nothing is renamed', async () => {
    const names = async (main) =>
      (await rendered(main)).objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`);
    expect(await names({ platform })).toEqual(await names({}));
  });

  test('the internet is open, and metadata and private addresses are not', async () => {
    const addresses = ['1.1.1.1', '223.255.255.255', '169.254.169.254', '10.0.0.1', '100.64.0.1'];
    expect(await Promise.all(addresses.map((each) => isOnTheInternet({ platform }, each)))).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
  });
});

test.each([
  ['gke', '240.0.0.1'],
  ['gke', '34.118.224.10'],
])('%s denies %s, even to a caller with a list of its own', async (platform, address) => {
  expect(await isOnTheInternet({ platform: 'k3s' }, address, { deniedEgress: ['169.254.0.0/16'] })).toBe(true);
  expect(await isOnTheInternet({ platform }, address, { deniedEgress: ['169.254.0.0/16'] })).toBe(false);
});

test('a range of a family that the cluster lacks is left out, with a warning', () => {
  const { warnings } = load(configOf({ main: { platform: 'k3s' }, ana: { ...ANA_WITH_ALL, dns: ['fd00::a/128'] } }));
  expect(warnings.map(({ message }) => message.split(' is in an address family')[0])).toEqual([
    'allowedEgress.db6: fd00:1::/64',
    'dns: fd00::a/128',
  ]);
});

describe('DNS', () => {
  const portsOf = ({ ports }) => [...new Set(ports.map(({ port }) => port))];
  const egress = async (platform, dns) =>
    rulesOf((await rendered({ platform }, { dns })).find('NetworkPolicy', 'paddock-egress'));

  test.each(['any', 'cluster'])("with %s reaches OpenShift's pods on their own port", async (dns) => {
    const rule = (await egress('openshift', dns))['dns:cluster'];
    expect(portsOf(rule)).toEqual([5353]);
    expect(rule.to[0].namespaceSelector.matchLabels).toEqual({ 'kubernetes.io/metadata.name': 'openshift-dns' });
  });

  test('with ranges takes that port too', async () => {
    expect(portsOf((await egress('openshift', ['10.128.0.0/14']))['dns:ranges'])).toEqual([53, 5353]);
  });

  test("with cluster reaches a node's cache", async () => {
    const rule = (await egress('gke', 'cluster'))['dns:cache'];
    expect([rule.to[0], portsOf(rule)]).toEqual([{ ipBlock: { cidr: '169.254.20.10/32' } }, [53]]);
  });

  test("a limited pod's gate does not go by a nameserver on its own node", async () => {
    const gate = async (main) => (await pod(main, { network: 'none' })).spec.initContainers[0].command[4];
    expect(await gate({})).toBe('--nameserver');
    expect(await gate({ clusterDns: { nodeCaches: ['169.254.20.10/32'] } })).toBe(
      '--canary=paddock-gate-canary.paddock-system:61837',
    );
  });
});

describe('an account', () => {
  test.each([
    ['eks', ['169.254.170.23/32']],
    ['gke', ['169.254.169.252/32', '169.254.169.254/32']],
  ])('on %s opens the identity endpoint to its tasks alone, past any proxy', async (platform, ranges) => {
    const policy = (await rendered({ platform }, ANA_WITH_ALL)).find('NetworkPolicy', 'paddock-identity');
    expect(blocksOf(policy).map(({ cidr }) => cidr)).toEqual(ranges);
    expect(policy.spec.podSelector).toEqual({ matchExpressions: [{ key: 'paddock.dev/account', operator: 'Exists' }] });

    const [own, plain] = await Promise.all(
      [{ account: 'cloud' }, {}].map((task) => pod({ platform }, { ...LISTED, ...task }, ANA_WITH_ALL)),
    );
    expect([own, plain].map(({ metadata }) => metadata.labels['paddock.dev/account'])).toEqual(['cloud', undefined]);
    expect(variable(own, 'no_proxy').split(',')).toContain(ranges[0].replace('/32', ''));
  });

  test("on aks gives the pod the label that Azure's webhook asks for", async () => {
    const { metadata } = await pod({ platform: 'aks' }, { account: 'cloud' }, ANA_WITH_ALL);
    expect(metadata.labels['azure.workload.identity/use']).toBe('true');
  });
});

test.each(['baseline', 'restricted'])('on openshift, no pod under %s names a user or a group', async (podSecurity) => {
  const templates = templatesOf((await rendered({ platform: 'openshift' }, { podSecurity })).objects);
  expect(templates).toHaveLength(4);
  expect(JSON.stringify(templates)).not.toMatch(/runAsUser|runAsGroup|fsGroup/);
});

test("on eks, a Job's name must leave its hash in the pod's name", () => {
  const problems = (length) =>
    problemsOf(configOf({ main: { platform: 'eks' }, runs: { ['r'.repeat(length)]: runOf() } }));
  // The id, -go- and ten digits.
  expect(problems(43)).toEqual([]);
  expect(problems(44)).toEqual([expect.stringMatching(/tasks.go: .* by 1 character$/)]);
  expect(problems(63)).toEqual([expect.stringMatching(/by 20 characters$/)]);
});

test('on gke, the lock on a scope uses a topology that Autopilot admits', async () => {
  const { podAntiAffinity } = (await pod({ platform: 'gke' }, { keep: [{ path: '/cache' }] })).spec.affinity;
  expect(podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].topologyKey).toBe(
    'topology.kubernetes.io/region',
  );
});

describe('on every cluster', () => {
  test('pods ask for Linux and no mesh, and only tasks hold their node', async () => {
    const templates = templatesOf((await rendered({})).objects);
    expect(templates).toHaveLength(4);
    for (const { metadata, spec } of templates) {
      const isTask = 'paddock.dev/id' in metadata.labels;
      expect(spec.nodeSelector).toEqual({ 'kubernetes.io/os': 'linux' });
      expect(metadata.labels).toMatchObject({ 'sidecar.istio.io/inject': 'false', 'istio.io/dataplane-mode': 'none' });
      expect(metadata.annotations['linkerd.io/inject']).toBe('disabled');
      expect(metadata.annotations['cluster-autoscaler.kubernetes.io/safe-to-evict']).toBe(String(!isTask));
      expect(metadata.annotations['karpenter.sh/do-not-disrupt']).toBe(isTask ? 'true' : undefined);
    }
  });

  test('a mesh can be asked for, by label or by annotation', async () => {
    const podAnnotations = { 'sidecar.istio.io/inject': 'true', 'linkerd.io/inject': 'enabled' };
    const { metadata } = await pod({}, {}, { podAnnotations });
    expect(metadata.annotations).toMatchObject(podAnnotations);
    expect(metadata.labels).not.toHaveProperty(['sidecar.istio.io/inject']);
  });

  test('the canary and the pruner can be given a pool', async () => {
    const pools = { system: { nodeSelector: { role: 'system' }, tolerations: [{ operator: 'Exists' }] } };
    const { objects } = await rendered({ pools, pruner: { pool: 'system' } });
    const own = templatesOf(objects.filter(({ metadata }) => metadata.namespace !== ANA));
    expect(own.map(({ spec }) => [spec.nodeSelector.role, spec.tolerations])).toEqual(
      Array(2).fill(['system', [{ operator: 'Exists' }]]),
    );
    expect(problemsOf(configOf({ main: { pools, pruner: { pool: 'sytsem' } } }))[0]).toContain('did you mean system?');
  });

  test("a workspace's first task names the kept claims of the later ones, and mounts none", async () => {
    const task = { image: 'busybox:1', cmds: ['true'] };
    const tasks = { one: task, two: { ...task, needs: ['one'], keep: [{ path: '/cache' }] }, apart: task };
    const { find } = await rendered({}, {}, { job: { tasks } });
    const claimsOf = (name) =>
      find('Job', `job-${name}-.*`).spec.template.spec.volumes.flatMap(
        ({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? [],
      );
    expect(claimsOf('one')).toEqual(claimsOf('two'));
    expect(claimsOf('apart')).toEqual([]);
    expect(find('Job', 'job-one-.*').spec.template.spec.affinity).toEqual(
      find('Job', 'job-two-.*').spec.template.spec.affinity,
    );
    expect(
      find('Job', 'job-one-.*')
        .spec.template.spec.initContainers.at(-1)
        .volumeMounts.map(({ name }) => name),
    ).toEqual(['workspace', 'tools', 'state']);
  });

  test("a proxy's address has brackets where IPv6 is the primary family", async () => {
    expect(variable(await pod({ ipFamilies: ['IPv6', 'IPv4'] }, LISTED), 'https_proxy')).toMatch(
      /^http:\/\/\[\$\(\w+\)\]:3128$/,
    );
    expect(variable(await pod({ ipFamilies: ['IPv4', 'IPv6'] }, LISTED), 'https_proxy')).toMatch(
      /^http:\/\/\$\(\w+\):3128$/,
    );
  });
});
