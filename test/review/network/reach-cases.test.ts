// The cases are from the tests of np-guard/netpol-analyzer (Apache-2.0), and are kept outside the project.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readManifests } from '../../../src/manifests/manifest.js';
import { readFolder } from '../../../src/manifests/tree.js';
import { reach } from '../../../src/review/network/reach.js';
import { connectionsJson } from '../../../src/review/report/connections.js';

const folder = process.env.REACH_CASES;
const cases = folder ? readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory()) : [];

const numberOf = (address) => address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);

/** The IPv4 connections, with neighbouring ranges joined, since two answers may cut them differently. */
function meaning(connections) {
  const joined = new Map();
  for (const { from, to, ports } of connections) {
    const range = from.range ?? to.range ?? [];
    if (range[0]?.includes(':')) continue;
    const key = JSON.stringify([from.workload, from.kind, to.workload, to.kind, ports.TCP, ports.UDP, ports.SCTP]);
    const edges = joined.get(key) ?? new Set();
    for (const edge of range.map((address, end) => numberOf(address) + end)) if (!edges.delete(edge)) edges.add(edge);
    joined.set(key, edges);
  }
  return Object.fromEntries([...joined].map(([key, edges]) => [key, [...edges].sort((a, b) => a - b)]));
}

describe.skipIf(!folder)('the recorded answers in the folder that REACH_CASES names', () => {
  test('all 43 are there', () => expect(cases).toHaveLength(43));

  test.each(cases.map(({ name }) => name))('%s', (name) => {
    const expected = JSON.parse(readFileSync(join(folder, name, 'expected.json'), 'utf8'));
    const { connections } = reach(readManifests(readFolder(join(folder, name, 'manifests'))));
    expect(meaning(connectionsJson(connections).connections)).toEqual(meaning(expected.connections));
  });
});
