// Each fixture's output is what an earlier release wrote for its config, less the pruner's program. It is never renewed.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readFolder } from '../../../src/manifests/tree.js';
import { edited, templateOf } from '../support/lasting.js';
import { changesBetween, outputOf } from './in-process.js';

const folderOf = (fixture, part) => join(__dirname, '../../fixtures', fixture, part);
const released = (fixture) => readFolder(folderOf(fixture, 'output'));
const today = (fixture) => outputOf(folderOf(fixture, 'config'));
const upgradeOf = (fixture) => changesBetween(released(fixture), today(fixture));
const withEffect = (changes, ...effects) => changes.filter((line) => effects.includes(line.split(' ')[0]));

const FOR_ADMISSION = [
  // So that the pruner can tell why a Job has no pod.
  expect.stringMatching(/^widen platform \[ana(,bo)?\] ClusterRole \w+-pruner gains list on events$/),
  expect.stringMatching(
    /^widen platform \[\] in AppProject \w+-platform, clusterResourceWhitelist gains \S+name:\w+-handover}, \S+kind:ValidatingAdmissionPolicy,\S+ \S+kind:ValidatingAdmissionPolicyBinding,\S+$/,
  ),
  // So that `alerts` can be set, and removed again.
  expect.stringMatching(/^widen platform \[\] in AppProject \w+-platform, \w+ gains \S+kind:PrometheusRule}$/),
];
/** The pruner uses it to find out whether the ApplicationSet controller is up. */
const ASKS_CONTROLLER = expect.stringMatching(
  /^widen platform \[\] Role \w+-pruner in argocd gains patch on (applicationsets.argoproj.io\/status named \w+-\w+(, |$))+$/,
);

test.each(['5222c36/smallest', '5222c36/fuller'])(
  'from %s, nothing is lost, runs again or is left unread, and only the pruner and the platform gain rights',
  (fixture) => {
    expect(withEffect(upgradeOf(fixture), 'unknown', 'widen', 'destroy', 'rerun')).toEqual([
      ...FOR_ADMISSION,
      ASKS_CONTROLLER,
    ]);
  },
);

test.each([
  ['smallest', /^narrow .* networkPolicy: unenforced → enforced/],
  ['smallest', /^narrow .*\[ana\] allowPrivilegeEscalation is set to false/],
  ['smallest', /^narrow .*\[ana\] .* no longer reach 10\.0\.0\.0\/8, .* on TCP\/UDP 53$/],
  [
    'smallest',
    /^narrow .*\[ana\] .* no longer reach 34\.118\.224\.0\/20, 168\.63\.129\.16, 192\.0\.0\.0\/24, 198\.18\.0\.0\/15, 240\.0\.0\.0\/4, ::\/0 /,
  ],
  ['smallest', /^narrow .*\[ana\] ClusterRole upgrade-pruner loses .* on secrets$/],
  ['smallest', /^neutral .* claims of services no longer expire: ana\/keep--db-data/],
  ['smallest', /^neutral .* services restart .*: ana\/db /],
  ['smallest', /^ignored .* keep the pods and the settings of the earlier release.*ana\/under-way\/second$/],
  // Its own extraDeniedEgress replaced the list of the defaults, which has this range.
  ['fuller', /^narrow .*\[bo\] .* no longer reach .*203\.0\.113\.0\/24/],
  ['fuller', /^neutral .*\[ana\] protection against deletion is added: Cluster db$/],
])('from the %s config of 5222c36, the report has %s', (fixture, entry) => {
  expect(upgradeOf(`5222c36/${fixture}`)).toContainEqual(expect.stringMatching(entry));
});

test.each([
  [
    'a gate that tries nothing',
    'Deployment',
    /^proxy-/,
    (body) => templateOf(body).spec.initContainers[0].command.splice(4),
  ],
  ['a canary that does more', 'Deployment', /canary/, (body) => templateOf(body).spec.containers.push({ name: 'x' })],
  ['another program for the pruner', 'ConfigMap', /pruner/, ({ data }) => (data['pruner.js'] += ';1')],
  ['more rights for the pruner', 'ClusterRole', /pruner-secrets/, ({ rules }) => rules[0].verbs.push('create')],
])('%s cannot hide in an upgrade', (_name, kind, name, change) => {
  const changes = changesBetween(released('5222c36/fuller'), edited(kind, name, change, today('5222c36/fuller')));
  expect(withEffect(changes, 'widen').length).toBeGreaterThan(FOR_ADMISSION.length + 1);
});

test('from the first release, which recorded no settings, the report says so, and nothing is lost or runs again', () => {
  const READS_MORE = 'gains get/list/watch on cronjobs.batch, localqueues.kueue.x-k8s.io, workloads.kueue.x-k8s.io';
  const grave = withEffect(upgradeOf('first-release'), 'unknown', 'widen', 'destroy', 'rerun');
  const isLeftToReader = (line) => line.includes('Not interpreted');
  expect(grave.filter(isLeftToReader)).toContainEqual(expect.stringContaining('sync-options is set to Delete=false'));
  expect(grave.filter((line) => !isLeftToReader(line))).toEqual([
    expect.stringMatching(/^unknown platform \[ana\] the base does not record its ceilings/),
    `widen platform [ana] ClusterRole paddock-debug ${READS_MORE}`,
    ...FOR_ADMISSION,
    'widen platform [] in AppProject paddock-shared, namespaceResourceWhitelist gains {group:batch,kind:CronJob}',
    `widen platform [] ClusterRole paddock-view ${READS_MORE}`,
    ASKS_CONTROLLER,
  ]);
});

test('to lose the record of the settings is not passed over', () => {
  expect(changesBetween(today('first-release'), released('first-release'))).toContainEqual(
    expect.stringMatching(/^widen caller \[ana\] Not interpreted.*run-settings is removed/),
  );
});
