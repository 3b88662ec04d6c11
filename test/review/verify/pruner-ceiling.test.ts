// A mistake in the generator's own table of rights, which no comparison of the output with the config can show.
import { expect, test, vi } from 'vitest';
import * as catalog from '../../../src/core/pruner-settings.js';
import { readOutput } from '../../../src/manifests/output.js';
import { verify } from '../../../src/review/verify/verify.js';
import { configOf, render } from '../../support/config.js';
import { fileOf } from '../support/manifests.js';

const READ_SECRETS = { apiGroups: [''], resources: ['secrets'], verbs: ['get'] };

test("a right that slips into the generator's table breaks the guarantee, in each of the pruner's roles", async () => {
  const { prunerRights } = catalog;
  vi.spyOn(catalog, 'prunerRights').mockImplementation((installation) =>
    Object.fromEntries(
      Object.entries(prunerRights(installation)).map(([where, rules]) => [where, [...rules, READ_SECRETS]]),
    ),
  );
  const { texts } = await render(configOf());
  const tree = Object.entries(texts).map(([path, text]) => fileOf(path, text));
  const roles = verify(readOutput(tree, 'dist'))
    .filter(({ guarantee, witness }) => guarantee === 'rights' && witness?.includes('get on secrets'))
    .map(({ rule }) => rule.replace(/ rules.*/, ''));
  expect(roles).toEqual([
    'ClusterRole paddock-pruner',
    'ClusterRole paddock-pruner-secrets',
    'ClusterRole paddock-pruner-namespaces',
    'Role paddock-pruner',
    'Role paddock-pruner',
  ]);
});
