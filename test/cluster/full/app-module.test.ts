// A repository with an app.ts, through the commands that edit it and those that ask the cluster.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock, start, withPaddockOnPath } from '../../support/command.js';
import { PROJECT, Workspace } from '../../support/workspace.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { eventually, get, kubectl } from '../support/kubectl.js';
import { NO_PASSES, statusOf } from '../support/operate.js';

const PAGE = readFileSync(join(PROJECT, 'docs/how-to/customize-with-cdk8s.md'), 'utf8');
const [MODULE] = /(?<=```ts\n)[^]*?(?=```)/.exec(PAGE);
const LABEL = { 'example.com/cost-center': 'platform' };

const [repo, tools] = [new Installation('module'), new Workspace()];
const ana = repo.namespaceOf('00417');

async function push(...command) {
  const script = ['bash', join(PROJECT, 'templates/paddock-push'), 'Change', 'paddock', ...command];
  expect(await start(repo.root, script, withPaddockOnPath(tools)).ended).toMatchObject({ status: 0 });
  await repo.synced();
}

beforeAll(() => {
  const callers = { ana: { subject: '00417', retention: { maxAge: '0s' } } };
  repo.configure({ app: 'app.ts', pruner: NO_PASSES, callers }).push({ 'config/app.ts': MODULE }).bootstrap();
});
afterAll(() => {
  repo.remove();
  tools.remove();
  kubectl(['delete', 'priorityclass', 'low', '--ignore-not-found']);
});

test("a pushed run has the module's patch, and status finds nothing to mend", async () => {
  await push('run', 'add', 'ana/hello', '--image', BUSYBOX, '--', 'true');
  const { job, pod, succeeded } = await repo.ended(ana, 'hello', 'main');
  expect([succeeded, pod.spec.priorityClassName, pod.spec.priority]).toEqual([true, 'low', -10]);
  expect(job.metadata.labels).toMatchObject(LABEL);
  await eventually(async () => expect((await statusOf(repo)).blockers).toEqual([]));
});

test('retire takes the run out of git, and leaves what the module has added', async () => {
  await push('retire');
  expect(Object.keys(repo.files()).filter((path) => path.startsWith('runs/'))).toEqual([]);
  expect(get('default', 'priorityclass', 'low').value).toBe(-10);
  expect(get('default', 'namespace', ana).metadata.labels).toMatchObject(LABEL);
  expect(await paddock(repo, ['check'])).toMatchObject({ status: 0 });
});
