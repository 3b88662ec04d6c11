import { describe, expect, test } from 'vitest';
import { fence } from '../support/hand-edits.js';
import { installation } from '../support/repository.js';
import { verified } from '../support/review.js';

describe('what the operator named', () => {
  test.each([
    [{ dns: 'any' }, 'metadata', 'dns: any', 'every address on TCP/UDP 53, link-local'],
    [{ dns: ['169.254.20.10/32'] }, 'metadata', 'dns', '169.254.20.10 on TCP/UDP 53'],
    [
      { allowedEgress: { db: { cidr: '10.2.0.0/24', ports: [5432] } } },
      'named-traffic',
      'allowedEgress.db',
      '10.2.0.0/24 on TCP 5432',
    ],
    [
      { allowedEgress: { id: { cidr: '169.254.170.23/32' } } },
      'metadata',
      'allowedEgress.id',
      'metadata addresses included',
    ],
    [
      { allowedIngress: { scrape: { namespace: 'monitoring' } } },
      'named-traffic',
      'allowedIngress.scrape',
      'namespace monitoring',
    ],
    [
      { allowedEgress: { vault: { namespace: 'vault', ports: [8200] } } },
      'named-traffic',
      'allowedEgress.vault',
      'all pods in namespace vault on TCP 8200',
    ],
    [
      { deniedEgress: ['169.254.0.0/16', '100.64.0.0/10', '10.0.0.0/8', '172.16.0.0/12', 'fe80::/10', 'fc00::/7'] },
      'named-traffic',
      'deniedEgress',
      '192.168.0.0/16',
    ],
    [{ server: { kind: 'User', name: 'driver' } }, 'rights', 'server', 'User driver has the role acme-runs'],
    [{ access: { ops: { group: 'ops', role: 'admin' } } }, 'rights', 'access.ops', 'custom role admin'],
  ])('is listed as an exception: %j', (settings, guarantee, setting, summary) => {
    const repo = installation()
      .write({ 'config/callers/cy.yaml': { subject: 'cy', ...settings } })
      .synth();
    expect(verified(repo)).toMatchObject({
      broken: [],
      exceptions: [{ guarantee, setting, callers: ['cy'], summary: expect.stringContaining(summary) }],
    });
  });

  test('does not cover a rule of another form', () => {
    const repo = installation().setCaller('ana', { allowedEgress: ['10.2.0.0/24'], dns: 'any' });
    expect(verified(repo).broken).toEqual([]);
    fence('egress', (spec) => {
      spec.egress[3].to = [];
      spec.egress[1].ports[0].endPort = 80;
    })(repo);
    expect(verified(repo).broken.map(({ guarantee, rule }) => `${guarantee} ${rule}`)).toEqual([
      'metadata acme-egress egress[1]',
      'named-traffic acme-egress egress[1]',
      'metadata acme-egress egress[3]',
      'named-traffic acme-egress egress[3]',
    ]);
  });

  test('does not include link-local addresses that are put back by hand', () => {
    const repo = installation().setCaller('ana', { deniedEgress: ['10.0.0.0/8'] });
    expect(verified(repo).broken).toEqual([]);
    fence('egress', (spec) => spec.egress[2].to.push({ ipBlock: { cidr: '169.254.0.0/16' } }))(repo);
    const { status, stdout } = repo.paddock('verify');
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /BROKEN {2}Link-local.*\n +ana: an open pod reaches 169\.254\.169\.254 on all ports\n +dist\/callers/,
    );
  });
});
