// Clusters hold these names. A change here would run old Jobs again, or leave a claim's data behind: never update them.
// Each hash is the start of `printf 'part\000part' | sha256sum`.
import { expect, test } from 'vitest';
import { ArgoNames } from '../../src/core/argocd-names.js';
import { ANA, configOf, render, runOf } from '../support/config.js';

const main = { networkPolicy: 'enforced' };
const { go } = runOf().tasks;
const namesOf = async (runs, kind) =>
  (await render(configOf({ main, runs }))).all(kind).map(({ metadata }) => metadata.name);

test('a Job is named for its run and task, which cannot run into each other', async () => {
  const runs = { a: { tasks: { 'b-c': go } }, 'a-b': { tasks: { c: go } }, [`${'r'.repeat(51)}-long`]: runOf() };
  expect((await namesOf(runs, 'Job')).sort()).toEqual(
    ['a-b-c-02654a5c0c', 'a-b-c-695274f6b8', `${'r'.repeat(51)}-138b0cbe73`].sort(),
  );
});

test('claims are named for their task, path and scope, or for their run', async () => {
  const runs = {
    build: {
      volumeScope: 'git.example.com/acme/shop',
      tasks: { go: { ...go, keep: [{ path: '/cache/' }] }, next: { ...go, needs: ['go'] } },
    },
    other: runOf({ keep: [{ path: 'node_modules' }] }),
  };
  expect(await namesOf(runs, 'PersistentVolumeClaim')).toEqual([
    'keep-go-cache-8468a85a26',
    'keep-go-workspace-node-modules-71c77699d0',
    'workspace-build-89a351cd96',
  ]);
});

test('a proxy is named for what its list means, however it is written', async () => {
  const allowing = (...allow) => runOf({ network: { allow } });
  const runs = {
    a: allowing('example.com', '*.example.org:22'),
    b: allowing('*.example.org:22', 'EXAMPLE.com:80', 'example.com'),
  };
  expect(await namesOf(runs, 'Deployment')).toEqual(['paddock-canary', 'proxy-example-org-ccc2afaf80']);
});

test('Applications are named for their namespace and run, in 63 characters', () => {
  const names = new ArgoNames('paddock-');
  expect([
    names.application('callers', ANA),
    names.application('shared', ANA),
    names.runApplication(ANA, 'hello'),
  ]).toEqual([
    'paddock-caller-56e87625cc5d403e',
    'paddock-shared-56e87625cc5d403e',
    'paddock-run-hello-20bebe75bced826c',
  ]);
  expect(names.runApplication(ANA, 'r'.repeat(63))).toBe(`paddock-run-${'r'.repeat(34)}-6c5c7434e29bad4f`);
});

test('a namespace is named for the UTF-8 of its identity, exactly as typed', async () => {
  const { all } = await render(configOf({ ana: { issuer: 'https://Login.example.com/', subject: ' José' } }));
  expect(all('Namespace').map(({ metadata }) => metadata.name)).toContain('paddock-2af448337bdd3e5a');
});
