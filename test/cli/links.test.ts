import { expect, test } from 'vitest';
import { link, teams } from '../support/links.js';
import { workspace } from '../support/workspace.js';

const SEARCH = `subject: search
allowedEgress:
  payments: { caller: payments, ports: [8080] }
  # Our secrets.
  vault: { namespace: vault }
`;

test("caller remove takes the other callers' halves along, and leaves the rest of their files", () => {
  const space = workspace({ ...teams(link()), 'config/callers/search.yaml': SEARCH }).synth();
  const { status, stdout } = space.paddock('caller', 'remove', 'payments');
  expect(status).toBe(0);
  expect(stdout).toMatch(/changed config\/callers\/search.yaml[^]*Its links with search close too/);
  expect(space.read('config/callers/search.yaml')).toBe(SEARCH.replace(/ {2}payments.*\n/, ''));
  expect(space.objects().filter(({ metadata }) => metadata.name.includes('links'))).toEqual([]);
});

test('caller remove may take the only entry of the other caller', () => {
  const space = workspace(teams(link())).synth();
  expect(space.paddock('caller', 'remove', 'search').status).toBe(0);
  expect(space.read('config/callers/payments.yaml')).not.toContain('search');
});

test.each([
  ['stands in a profile', { profiles: ['calls'] }, link().search],
  [
    'hides an inherited entry',
    { profiles: ['calls'], allowedEgress: { payments: { cidr: null, caller: 'payments' } } },
    { allowedEgress: { payments: { cidr: '10.1.0.0/24', ports: [8080] } } },
  ],
])('caller remove changes nothing where the other half %s', (_title, search, calls) => {
  const space = workspace(teams({ ...link(), search }, { profiles: { calls } })).synth();
  const before = space.files('.');
  expect(space.paddock('caller', 'remove', 'payments')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/search has a link with payments in allowedEgress.payments; remove both halves/),
  });
  expect(space.files('.')).toEqual(before);
});
