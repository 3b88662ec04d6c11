import { expect, test } from 'vitest';
import { ARGOCD, ISSUER, load } from '../support/config.js';

const viewer = (group) => ({ [group]: { group, role: 'view' } });
const extending = (base, own) =>
  load({
    'base/paddock.yaml': { argocd: ARGOCD, defaults: { issuer: ISSUER, access: viewer('all') } },
    'base/callers/ana.yaml': { subject: 'ana', ...base },
    'config/paddock.yaml': { extends: '../base' },
    'config/callers/ana.yaml': own,
  });

test.each([
  [{ access: null }, { access: viewer('eu') }, ['eu']],
  [{ access: viewer('all') }, { access: { all: null } }, []],
])("a null in either folder's part of a caller removes the defaults too", (base, own, left) => {
  expect(extending(base, own).callers[0].access.map(({ name }) => name)).toEqual(left);
});

test("a caller's extraDeniedEgress adds to that of its base", () => {
  const { callers } = extending({ extraDeniedEgress: ['203.0.113.0/24'] }, { extraDeniedEgress: ['198.51.100.0/24'] });
  expect(callers[0].deniedEgress).toEqual(expect.arrayContaining(['203.0.113.0/24', '198.51.100.0/24']));
});
