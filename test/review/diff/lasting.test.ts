// Schedules, shared services, own objects and the queue. What each of their keys does is in every-key.ts.
import { expect, test } from 'vitest';
import { ANA, runOf } from '../../support/config.js';
import { edited, lastingTree, usualTree, withOpenCache } from '../support/lasting.js';
import { changesBetween } from './in-process.js';

const after = (change) => changesBetween(usualTree(), lastingTree(change));
const undoing = (change) => changesBetween(lastingTree(change), usualTree());
const like = (...forms) => forms.map((form) => expect.stringMatching(form));

const REACH = new RegExp(
  String.raw`ana/nightly \(0 3 \* \* \* in Etc/UTC; 1 task, 0 with an open network; images example.com/vault:1, node:2\d; ` +
    `Secrets company-ca, store; account paddock-task; pool default; claim keep-nightly-cache-\\w+; host git.example.com:443; ` +
    `service db; provided key hook of vault; artifact folder s3://results/${ANA}/nightly/\\)$`,
).source;

test('a new schedule is shown with what its task can reach, and one that leaves is destroyed', () => {
  const without = ({ schedules }) => delete schedules.nightly;
  expect(undoing(without).filter((line) => !line.startsWith('neutral'))).toEqual([]);
  expect(undoing(without)).toContainEqual(expect.stringMatching(`^neutral run .* schedules are added: ${REACH}`));
  expect(after(without)).toContainEqual(expect.stringMatching(/^destroy run .* schedules leave git.*: ana\/nightly$/));
});

test('the next tick takes an edit, which is shown with what its task can then reach', () => {
  expect(after(({ schedules }) => (schedules.nightly.task.image = 'node:24'))).toEqual(
    like(
      `^neutral run .* schedules change their image \\(node:22 → node:24\\), starting with their next Job: ${REACH}`,
    ),
  );
});

test('a new service is one widening, and one that leaves takes its claim out of git', () => {
  const more = ({ ana }) => (ana.services.mq = { image: 'redis:7', ports: [6379], keep: [{ path: '/q' }] });
  expect(after(more)).toEqual(
    like(
      /^widen network .* services are added.*: ana\/mq \(TCP 6379; no outbound network; image redis:7; /,
      /^neutral storage/,
    ),
  );
  expect(undoing(more)).toEqual(
    like(
      new RegExp(
        `^destroy storage .* stay with their data .*: ana/mq .*: kubectl annotate .*allow-deletion=true && kubectl delete --namespace ${ANA} persistentvolumeclaim/keep--mq-q-\\w+$`,
      ),
      /^destroy run .* services leave git/,
    ),
  );
});

test('a new limited task widens only if its service reaches more than it does', () => {
  const using = (service) => after(({ runs }) => (runs.next = runOf({ uses: [service] })));
  expect(using('db')).toEqual(like(/^neutral run .* runs are added: .*; service db\)$/));
  expect(using('cache')).toEqual(
    like(
      /^widen network .* limited tasks use the service cache, which reaches registry.example.com:443 .*: ana\/next\/go$/,
      /^neutral/,
    ),
  );
});

test('a service that opens its network widens that of its limited tasks, and to close it again does not', () => {
  const using = (parts) => {
    parts.ana.maxNetwork = 'open';
    parts.runs.build.tasks.go.uses = ['cache'];
  };
  const [listed, open] = [lastingTree(using), lastingTree((parts) => [using(parts), withOpenCache(parts)])];
  const widening = (...sides) => changesBetween(...sides).filter((line) => line.startsWith('widen'));
  expect(widening(listed, open)).toEqual(
    like(
      /the service cache can now reach the open network$/,
      /limited tasks use .* the open network .*: ana\/build\/go$/,
    ),
  );
  expect(widening(open, listed)).toEqual([]);
});

test("an object's values are not shown, and the last of its kind comes with the command that deletes it", () => {
  expect(after(({ ana }) => (ana.objects.token.spec.target = 'hunter2'))).toEqual([
    `widen security [ana] Not interpreted, so read it yourself: ExternalSecret token changes: objects/${ANA}/object-token.yaml`,
  ]);
  expect(after(({ ana }) => delete ana.objects)).toContainEqual(
    expect.stringMatching(`^ignored .*: kubectl delete --namespace ${ANA} externalsecret.external-secrets.io/token$`),
  );
  expect(undoing(({ ana }) => (ana.objects.other = ana.objects.token))).toEqual(
    like(/ExternalSecret other is removed/, /^destroy storage .* Argo CD deletes them .*: ExternalSecret other$/),
  );
});

test('an own claim that leaves git stays on the cluster', () => {
  expect(undoing(({ ana }) => (ana.objects.data = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' }))).toContainEqual(
    expect.stringMatching(/^destroy storage .* stay on the cluster .* persistentvolumeclaim\/data$/),
  );
});

const withDatabase = ({ ana }) => (ana.objects.db = { apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster' });
const unprotected = () =>
  edited(
    'Cluster',
    'db',
    ({ metadata }) =>
      void (metadata.annotations = { 'argocd.argoproj.io/sync-options': 'SkipDryRunOnMissingResource=true' }),
    lastingTree(withDatabase),
  );

test('so does an object that may hold data, also when its caller leaves', () => {
  const stays = expect.stringMatching(
    `^destroy storage .* stay on the cluster .*: kubectl delete --namespace ${ANA} cluster.postgresql.cnpg.io/db$`,
  );
  expect(undoing(withDatabase)).toContainEqual(stays);
  const tree = lastingTree(withDatabase);
  expect(
    changesBetween(
      tree,
      tree.filter(({ path }) => !path.includes(ANA)),
    ),
  ).toContainEqual(stays);
});

test('unless it was never protected on the cluster; to gain that protection is no widening', () => {
  expect(changesBetween(unprotected(), usualTree())).toContainEqual(
    expect.stringMatching(/^destroy storage .* Argo CD deletes them .*: Cluster db$/),
  );
  expect(changesBetween(unprotected(), lastingTree(withDatabase))).toEqual(
    like(/^neutral .* protection against deletion is added: Cluster db$/),
  );
});

test("a service's claim loses its keep time, and keepVolumes does not reach it", () => {
  const earlier = edited(
    'PersistentVolumeClaim',
    '^keep--db',
    ({ metadata }) => void (metadata.annotations['paddock.dev/keep-for'] = '24h'),
  );
  expect(changesBetween(earlier, usualTree())).toEqual(
    like(/^neutral storage .* claims of services no longer expire: ana\/keep--db/),
  );
  expect(after(({ ana }) => (ana.keepVolumes = '1h')).join()).not.toContain('keep--db');
});

test('a project that stops admitting a kind breaks a guarantee in the files of a caller that did not change', () => {
  const narrowed = edited('AppProject', 'objects', ({ spec }) => void spec.namespaceResourceWhitelist.shift());
  expect(changesBetween(usualTree(), narrowed)[0]).toMatch(/^widen security \[ana\] breaks the guarantee/);
});

test('a rule for the own pods that leaves out proxies and services only narrows', () => {
  const tree = lastingTree(({ main }) => (main.ipFamilies = ['IPv4']));
  const earlier = edited(
    'NetworkPolicy',
    'paddock-egress',
    ({ spec }) => void (spec.egress[0].to[0].podSelector = {}),
    tree,
  );
  expect(changesBetween(earlier, tree)).toEqual(
    like(
      /^narrow network .* all pods of the caller, other than pods with paddock.dev\/network notin \(proxy,service\)/,
    ),
  );
});
