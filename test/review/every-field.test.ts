// No edit to the output passes in silence. A broken guarantee is one of diff's widening entries, so asking diff asks
// verify too. A task's pod template is the exception: diff reports any edit to an existing Job's, but a new run merges
// without review. So there only verify is asked.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diff } from '../../src/review/diff/diff.js';
import { readManifests } from '../../src/manifests/manifest.js';
import { readCaller, readOutput } from '../../src/manifests/output.js';
import { isBreach } from '../../src/review/verify/findings.js';
import { proofOf } from '../../src/review/verify/verify.js';
import { PROJECT } from '../support/workspace.js';
import { outputOf } from './diff/in-process.js';
import { usualTree } from './support/lasting.js';

/** The edits that may pass as neutral or narrow, and why. */
const HARMLESS = [
  [/ AppProject spec.description$/, 'only people read it'],
  [/ LimitRange .*defaultRequest/, 'a default request lies within the quota'],
  [/^change .*\/keep-for$/, 'the time gets longer'],
  [/ Job .*\/tasks$/, 'only wait and status read it'],
  [/ Deployment spec.template.metadata.annotations.*\/config-digest$/, 'it only restarts the proxy'],
  [/^remove shared Deployment .*initContainers\[\].command\[\]$/, "a proxy's gate no longer checks for DNS"],
  [/ CronJob spec.schedule$/, 'it decides when the pruner acts, and not what it deletes'],
  [/^remove .*(Role rules|RoleBinding subjects)[^N]*$/, 'a right is taken away; losing resourceNames is not that'],
  [/^remove platform Role rules\[\].resourceNames\[\]$/, 'one of several names goes'],
  [/ NetworkPolicy metadata.(name|annotations.*\/rules)$/, 'its rules stay, and need no setting behind them'],
  [/^change .* NetworkPolicy .*\.cidr$/, 'the new range is part of the internet'],
  [/ NetworkPolicy spec(.podSelector.*|.policyTypes.*)?$/, 'the other policies still isolate its pods'],
  [
    /^remove .* NetworkPolicy spec.(in|e)gress(\[\](.to\[\]|.ports\[\])?)?$/,
    'a rule, or one of its several peers or ports, goes',
  ],
  [
    /^remove .* NetworkPolicy .*\.(protocol|namespaceSelector)$/,
    "the defaults, TCP and the caller's own pods, open nothing new",
  ],
];

const HARMLESS_IN_LASTING = [
  [/ AppProject spec.description$/, 'only people read it'],
  [/ CronJob spec.jobTemplate.spec\./, 'its task keeps the ceilings, so a new run could be the same without review'],
  [
    /^change .* CronJob spec.(schedule|timeZone|suspend|\w+HistoryLimit)$/,
    'they say when it ticks, and more ticks stay',
  ],
  [/ Deployment spec.template\./, 'its pod keeps the ceilings, and gains no Secret, port or host'],
  [/^change .* NetworkPolicy metadata.name$/, 'its rules stay'],
  [/^remove .* NetworkPolicy spec.(in|e)gress(\[\])?$/, 'a rule goes'],
  [/^remove .* NetworkPolicy spec$/, 'it then allows nothing'],
  [/^remove .* NetworkPolicy .*\.(protocol|policyTypes(\[\])?)$/, 'the defaults are the same, or allow less'],
];

/** The edits to a task's pod that break no guarantee, and why. A container is named without its list. */
const HARMLESS_IN_TASKS = [
  [/ \[(step-1|service-db)\]\.(image|args|env|workingDir|startupProbe)/, 'a run chooses these, within the ceilings'],
  [/ \[service-db\](\.(name|command|restartPolicy).*)?$/, "it is then any other container of the task's"],
  [/^remove \[(step-1|checkout|secret-1|artifacts|workspace)\]$/, 'a task without needs can do without each'],
  [/^remove \[step-1\]\.name$| \[checkout\]\.name$/, 'its image is then held to allowedImages'],
  [/ \[(gate|step-1|secret-1|artifacts)\]\.command\[\]$/, 'the script stays, and one of its free options differs'],
  [/^remove \[(secret-1|artifacts)\]\.command$/, 'the same program then runs without the runner'],
  [/ \[(workspace|secret-1|artifacts|done)\]\.args(\[\])?$/, 'they name folders and keys, which a run chooses'],
  [/^remove \[[\w-]+\]\.env(\[\w+\])?$/, 'a container gets less'],
  [/ \[(checkout|secret-1|artifacts|workspace|done)\]\.env\[\w+\]\.value/, "the script knows the variable's name"],
  [/ \[gate\]\.resources/, 'the quota bounds them'],
  [/\.securityContext($|\.(?!allowPrivilegeEscalation))/, 'Pod Security refuses what its level forbids'],
  [/\.volumeMounts($|\[(?!tools\]))| spec\.volumes\[(?!tools\])/, "they stay within the caller's own namespace"],
  [/ metadata\.annotations/, 'only people, status, meshes and autoscalers read them'],
  [/ metadata\.labels\.(?!paddock\.dev\/(network|managed)|kueue)/, 'it reaches no more than a run may ask for'],
  [/^change metadata\.labels\.paddock\.dev\/managed$/, 'no policy selects on its value'],
  [/^change spec\.activeDeadlineSeconds$/, 'it stays within maxTaskDuration'],
  [/ spec\.(affinity|nodeSelector(\.kubernetes\.io\/os)?$)|^remove spec\.tolerations/, 'it stays in an allowed pool'],
  [/ spec\.automountServiceAccountToken$/, 'its account has no rights'],
  [/ spec\.(dnsConfig|hostAliases|enableServiceLinks)/, 'the policies go by addresses, however a pod finds them'],
  [/ spec\.terminationGracePeriodSeconds$/, 'it only says how long a stop takes'],
];

/** In `title`, an item of a list is `[]`, or `[NAME]` in a task's pod. */
function* fieldsIn(value, isInTask, path = [], title = '') {
  if (path.length > 0) yield { path, title: title.slice(1), was: value };
  if (typeof value !== 'object' || value === null) return;
  for (const [key, entry] of Object.entries(value)) {
    const step = Array.isArray(value) ? `[${(isInTask(path) && entry.name) || ''}]` : `.${key}`;
    yield* fieldsIn(entry, isInTask, [...path, key], title + step);
  }
}

/** Where it can, a value that the API server still takes. */
function another(value) {
  if (typeof value !== 'string') return typeof value === 'number' ? value + 1 : !value;
  return /^-?\d/.test(value) ? value.replace(/\d+/, (digits) => Number(digits) + 1) : `${value}x`;
}

function edited(body, verb, path) {
  const copy = structuredClone(body);
  const [owner, key] = [path.slice(0, -1).reduce((value, step) => value[step], copy), path.at(-1)];
  if (verb === 'change') owner[key] = another(owner[key]);
  else if (Array.isArray(owner)) owner.splice(key, 1);
  else delete owner[key];
  return copy;
}

/** Each edit once: callers have most of their objects in common, and so have Jobs. */
function editsOf(manifests) {
  const edits = manifests.flatMap((manifest) => {
    const { file, kind, name, body } = manifest;
    const [folder, namespace] = file.path.split('/');
    const isInTask = (path) => kind.endsWith('Job') && folder !== 'platform' && path.includes('template');
    return [...fieldsIn(body, isInTask)].flatMap(({ path, title: field, was }) =>
      // A map or a list is changed through its parts.
      (typeof was === 'object' ? ['remove'] : ['change', 'remove']).map((verb) => {
        const inTask = isInTask(path);
        const title = inTask
          ? `${verb} ${field.replace(/^.*?\.template\.?(spec\.\w*[cC]ontainers(?=\[))?/, '')}`
          : `${verb} ${folder} ${kind} ${field}`;
        const key = JSON.stringify([title, kind === 'Job' || name, was]).replaceAll(namespace, '');
        return [key, { manifest, title, verb, path, inTask }];
      }),
    );
  });
  return [...new Map(edits).values()];
}

/** The outer maps are written as blocks, in which the reader parses only the entry that differs. */
function toYaml(map, indent = '') {
  const lines = Object.entries(map).map(([key, value]) =>
    /^(metadata|spec|template)$/.test(key) && Object.keys(value).length > 0
      ? `${indent}${key}:\n${toYaml(value, `${indent}  `)}`
      : `${indent}${key}: ${JSON.stringify(value)}\n`,
  );
  return lines.join('');
}

/** Tries the edits that `isChosen` takes. Gives their number, and the titles of those that pass in silence. */
function tryEdits(tree, isChosen) {
  const manifests = readManifests(tree);
  const edits = editsOf(manifests).filter(isChosen);
  const isSilent = ({ manifest, verb, path, inTask }) => {
    const { file } = manifest;
    const bodies = manifests
      .filter((each) => each.file === file)
      .map((each) => toYaml(each === manifest ? edited(each.body, verb, path) : each.body));
    const changed = { ...file, bytes: Buffer.from(bodies.join('---\n')) };
    // The platform is most of the work, and few objects are judged by more of it than its Namespace and canary.
    const needsRoles = manifest.kind.includes('Role');
    // Nor does most of what belongs to no caller bear on their files.
    const needsCallers = !/^(argocd|platform|bootstrap)/.test(file.path) || /AppProject|Namespace/.test(manifest.kind);
    const isNeeded = ({ path: other }) =>
      /^platform\/(?!namespace|canary)/.test(other)
        ? needsRoles && /role|access/.test(other)
        : needsCallers || /^(argocd|platform|bootstrap)/.test(other);
    const rest = tree.filter((each) => each !== file && isNeeded(each));
    if (inTask) {
      const output = readOutput([...rest, changed], 'dist');
      // The part of the platform that is left out breaks a guarantee by itself, so only the caller is proved.
      return !proofOf(output).ofCaller(readCaller(output, manifest.namespace)).some(isBreach);
    }
    const entries = diff({ folder: 'dist', tree: [...rest, file] }, { folder: 'dist', tree: [...rest, changed] });
    return entries.every(({ effect }) => effect === 'neutral' || effect === 'narrow');
  };
  return { count: edits.length, silent: edits.filter(isSilent).map(({ title }) => title) };
}

function expectOnlyHarmless(silent, harmless) {
  expect([...new Set(silent)].filter((edit) => !harmless.some(([form]) => form.test(edit)))).toEqual([]);
  expect(harmless.filter(([form]) => !silent.some((edit) => form.test(edit)))).toEqual([]);
}

describe('each field that is changed or removed breaks a guarantee, is reported, or is known to be harmless', () => {
  const example = outputOf(join(PROJECT, 'config'));
  const isLasting = ({ manifest }) => /objects|\/(schedule-|service-db|keep--)/.test(manifest.file.path);

  test('in the example', () => {
    const { count, silent } = tryEdits(example, ({ inTask }) => !inTask);
    expectOnlyHarmless(silent, HARMLESS);
    expect(count).toBeGreaterThan(3000);
  });

  test('in a schedule, a service, an object and a queue', () => {
    const { count, silent } = tryEdits(usualTree(), (edit) => !edit.inTask && isLasting(edit));
    expectOnlyHarmless(silent, HARMLESS_IN_LASTING);
    expect(count).toBeGreaterThan(500);
  });

  test('in the pod of a task, which only verify guards', () => {
    const ofRuns = tryEdits(example, ({ inTask }) => inTask);
    const ofSchedule = tryEdits(usualTree(), (edit) => edit.inTask && isLasting(edit));
    expectOnlyHarmless([...ofRuns.silent, ...ofSchedule.silent], HARMLESS_IN_TASKS);
    expect(Math.min(ofRuns.count, ofSchedule.count)).toBeGreaterThan(500);
  });
});
