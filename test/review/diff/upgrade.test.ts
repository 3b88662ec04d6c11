// The fixture's output is what the first release wrote for its config, less the pruner's program. It is never renewed.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readFolder } from '../../../src/review/manifests/tree.js';
import { changesBetween, outputOf } from './in-process.js';

const [released, config] = ['output', 'config'].map((folder) =>
  join(__dirname, '../../fixtures/first-release', folder),
);

const READS_MORE = 'gains get/list/watch on cronjobs.batch, localqueues.kueue.x-k8s.io, workloads.kueue.x-k8s.io';

test('a new release widens only by the program of the pruner and by what schedules and queues need, and destroys and reruns nothing', () => {
  expect(changesBetween(readFolder(released), outputOf(config))).toEqual([
    expect.stringMatching(/^unknown platform \[ana\] the base does not record its ceilings/),
    `widen platform [ana] ClusterRole paddock-debug ${READS_MORE}`,
    'widen platform [] in AppProject paddock-shared, namespaceResourceWhitelist gains {group:batch,kind:CronJob}',
    `widen platform [] ClusterRole paddock-view ${READS_MORE}`,
    "widen platform [] the pruner's program changes, as it does with a new version of Paddock",
    ...['fetch', 'test'].map((task) =>
      expect.stringMatching(`^ignored run .* has begun keep their old .*: ana/build/${task}$`),
    ),
    expect.stringMatching(
      /^neutral platform \[ana\] protection against deletion is added: .*Jobs, .*workspace claims$/,
    ),
    expect.stringMatching(/^neutral platform \[ana\] the pods of Paddock's helpers keep to Linux nodes/),
    'neutral platform [] Argo CD leaves the retries of a Job that exists as they are',
    expect.stringMatching(/^neutral platform \[\] the description of AppProject/),
    expect.stringMatching(/^neutral platform \[\] the release of Paddock is set/),
  ]);
});

test('to lose the record of the settings is not passed over', () => {
  expect(changesBetween(outputOf(config), readFolder(released))).toContainEqual(
    expect.stringMatching(/^widen caller \[ana\] Not interpreted.*run-settings is removed/),
  );
});
