// No edit to the output passes in silence. A broken guarantee is one of diff's widening entries, so asking
// diff asks verify too.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diff } from '../../src/review/diff/diff.js';
import { readManifests } from '../../src/manifests/manifest.js';
import { PROJECT } from '../support/workspace.js';
import { outputOf } from './diff/in-process.js';
import { usualTree } from './support/lasting.js';

/** The edits that may pass as neutral or narrow, and why. */
const HARMLESS = [
  [/ AppProject spec.description$/, 'only people read it'],
  [/ LimitRange .*defaultRequest/, 'a default request lies within the quota'],
  [/ Namespace .*\/caller-name$/, 'the identity is the subject; a name that passes to another one is reported'],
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

function* fieldsIn(value, path = []) {
  if (path.length > 0) yield { path, was: value };
  if (typeof value !== 'object' || value === null) return;
  for (const [key, entry] of Object.entries(value)) yield* fieldsIn(entry, [...path, key]);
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
    return [...fieldsIn(body)].flatMap(({ path, was }) =>
      // A map or a list is changed through its parts.
      (typeof was === 'object' ? ['remove'] : ['change', 'remove']).map((verb) => {
        const title = `${verb} ${folder} ${kind} ${path.join('.').replace(/\.\d+(?=\.|$)/g, '[]')}`;
        const key = JSON.stringify([title, kind === 'Job' || name, was]).replaceAll(namespace, '');
        return [key, { manifest, title, verb, path }];
      }),
    );
  });
  return [...new Map(edits).values()];
}

/** Each field of the files that `paths` matches. Gives the number of edits. */
function expectOnlyHarmlessSilence(tree, paths, harmless) {
  const manifests = readManifests(tree);
  const edits = editsOf(manifests.filter(({ file }) => paths.test(file.path)));
  const isSilent = ({ manifest, verb, path }) => {
    const { file } = manifest;
    const bodies = manifests
      .filter((each) => each.file === file)
      .map((each) => JSON.stringify(each === manifest ? edited(each.body, verb, path) : each.body));
    const changed = { ...file, bytes: Buffer.from(bodies.join('\n---\n')) };
    // The platform is most of the work, and few objects are judged by more of it than its Namespace and canary.
    const needsRoles = manifest.kind.includes('Role');
    // Nor does most of what belongs to no caller bear on their files.
    const needsCallers = !/^(argocd|platform|bootstrap)/.test(file.path) || /AppProject|Namespace/.test(manifest.kind);
    const isNeeded = ({ path: other }) =>
      /^platform\/(?!namespace|canary)/.test(other)
        ? needsRoles && /role|access/.test(other)
        : needsCallers || /^(argocd|platform|bootstrap)/.test(other);
    const rest = tree.filter((each) => each !== file && isNeeded(each));
    const entries = diff({ folder: 'dist', tree: [...rest, file] }, { folder: 'dist', tree: [...rest, changed] });
    return entries.every(({ effect }) => effect === 'neutral' || effect === 'narrow');
  };
  const silent = new Set(edits.filter(isSilent).map(({ title }) => title));

  expect([...silent].filter((edit) => !harmless.some(([form]) => form.test(edit)))).toEqual([]);
  expect(harmless.filter(([form]) => ![...silent].some((edit) => form.test(edit)))).toEqual([]);
  return edits.length;
}

describe('each field that is changed or removed breaks a guarantee, is reported, or is known to be harmless', () => {
  test('in the example', () => {
    expect(expectOnlyHarmlessSilence(outputOf(join(PROJECT, 'config')), /./, HARMLESS)).toBeGreaterThan(3000);
  }, 1_200_000);

  test('in a schedule, a service, an object and a queue', () => {
    const paths = /objects|\/(schedule-|service-db|keep--)/;
    expect(expectOnlyHarmlessSilence(usualTree(), paths, HARMLESS_IN_LASTING)).toBeGreaterThan(1000);
  }, 1_200_000);
});
