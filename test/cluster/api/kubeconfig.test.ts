// A kubeconfig as kubectl and the API server take it. test/kube has the cases that need neither.
import { afterEach, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { connect } from '../../../src/kube/kubeconfig.js';
import { workspace } from '../../support/workspace.js';
import { kubectl } from '../support/kubectl.js';

const REVIEWS = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview', plural: 'selfsubjectreviews' };

const labConfig = () => JSON.parse(kubectl(['config', 'view', '--raw', '-o', 'json']));

afterEach(() => vi.unstubAllEnvs());

async function userOf(config) {
  vi.stubEnv('KUBECONFIG', workspace({ config }).path('config'));
  const { cluster } = await connect({});
  return (await cluster.create(REVIEWS, undefined, {})).status.userInfo;
}

test.each([
  ['in UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['with a repeated key', (text) => `current-context: old\n${text}`],
])('a kubeconfig %s is read, as by kubectl', async (_how, saved) => {
  const config = labConfig();
  const { username } = await userOf(saved(stringify(config)));
  expect(kubectl(['config', 'current-context']).trim()).toBe(config['current-context']);
  expect(JSON.parse(kubectl(['auth', 'whoami', '-o', 'json'])).status.userInfo.username).toBe(username);
});

test('the API server takes the impersonated user, uid, groups and extras', async () => {
  const config = labConfig();
  const extra = { 'example.com/scope': ['a', 'b'] };
  const as = { as: 'zoë', 'as-uid': '7', 'as-groups': ['sre', 'on, call'], 'as-user-extra': extra };
  Object.assign(config.users[0].user, as);

  expect(await userOf(config)).toEqual({
    username: 'zoë',
    uid: '7',
    groups: ['sre', 'on, call', 'system:authenticated'],
    extra,
  });
});
