// The one form of each Application and ApplicationSet that is known to be safe, written out apart from the generator's.
import { posix } from 'node:path';
import { IN_CLUSTER, type SetFolder } from '../../core/argocd-names.js';
import type { Folder } from '../../core/folders.js';
import { at, canonical, listAt, textAt, textsAt } from '../../core/fields.js';
import { managedLabels } from '../../core/labels.js';
import type { OutputNames } from '../../manifests/output.js';
import { differs, unknownFields } from './known.js';
import type { Argo } from './scope.js';

const WATCHED_PATHS = 'argocd.argoproj.io/manifest-generate-paths';
/** What the API server refuses to change, and the retries that a cancel takes away. All else must be healed. */
const IGNORABLE = [
  { group: 'batch', kind: 'Job', jsonPointers: ['/spec/template', '/spec/podFailurePolicy'] },
  { group: 'batch', kind: 'Job', jsonPointers: ['/spec/template', '/spec/podFailurePolicy', '/spec/backoffLimit'] },
  { kind: 'PersistentVolumeClaim', jsonPointers: ['/spec'] },
].map(canonical);
const SYNC_OPTIONS = ['RespectIgnoreDifferences=true', 'Delete=false'];
const SET_FIELDS = [
  'generators',
  'goTemplate',
  'goTemplateOptions',
  'ignoreApplicationDifferences',
  'syncPolicy',
  'template',
];
/** Only for runs: a caller's Application needs its finalizer, which takes its access away when it leaves. */
const FINALIZERS = [{ jsonPointers: ['/metadata/finalizers'] }];

const LAST = '.path.basename';
const PARENT = '.path.path | dir | base';

export function applicationFlaws(body: unknown, folder: Folder, argo: Argo, { names }: OutputNames): string[] {
  const destination =
    folder.name === 'argocd'
      ? { server: IN_CLUSTER.server, namespace: argo.namespace }
      : { ...argo.cluster, namespace: names.systemNamespace };
  return [
    ...differs(WATCHED_PATHS, textAt(body, 'metadata', 'annotations', WATCHED_PATHS) ?? '.', '.'),
    ...specFlaws(at(body, 'spec'), folder, argo, posix.join(argo.path, folder.name), destination),
  ];
}

export function applicationSetFlaws(body: unknown, folder: Folder, argo: Argo, { keys }: OutputNames): string[] {
  const spec = at(body, 'spec');
  const ofRuns = folder.name === 'runs';
  const namespace = `{{ ${ofRuns ? PARENT : LAST} }}`;
  const directories = [{ path: posix.join(argo.path, folder.name, ofRuns ? '*/*' : '*') }];
  const git = { repoURL: argo.repoURL, revision: argo.targetRevision, directories };
  const labels = {
    ...managedLabels(keys),
    [keys.root]: argo.names.root,
    [keys.caller]: namespace,
    ...(ofRuns && { [keys.run]: `{{ ${LAST} }}` }),
  };
  const ignored = at(spec, 'ignoreApplicationDifferences');
  const metadata = at(spec, 'template', 'metadata');
  return [
    ...unknownFields(spec, 'spec.', SET_FIELDS),
    ...(ignored === undefined ? [] : differs('ignoreApplicationDifferences', ignored, ofRuns ? FINALIZERS : undefined)),
    ...unknownFields(at(spec, 'template'), 'template.', ['metadata', 'spec']),
    ...unknownFields(metadata, 'template.metadata.', ['name', 'labels', 'annotations']),
    ...differs('generators', at(spec, 'generators'), [{ git }]),
    ...differs('goTemplate', at(spec, 'goTemplate'), true),
    ...differs('goTemplateOptions', at(spec, 'goTemplateOptions'), ['missingkey=error']),
    ...differs('syncPolicy', at(spec, 'syncPolicy'), ofRuns ? { preserveResourcesOnDeletion: true } : undefined),
    ...differs('template.metadata.name', at(metadata, 'name'), nameTemplate(folder, argo)),
    ...differs('template.metadata.labels', at(metadata, 'labels'), labels),
    ...differs('template.metadata.annotations', at(metadata, 'annotations'), { [WATCHED_PATHS]: '.' }),
    ...specFlaws(at(spec, 'template', 'spec'), folder, argo, '{{ .path.path }}', { ...argo.cluster, namespace }),
  ];
}

/** Where two folders get one name, only one of them is applied. */
function nameTemplate({ name }: Folder, { names }: Argo): string {
  if (name !== 'runs') return `${names.start(name as SetFolder)}{{ ${LAST} | trunc -16 }}`;
  const digest = `{{ printf "%s\\x00%s" (${PARENT}) ${LAST} | sha256sum | trunc 16 }}`;
  return `${names.start('runs')}{{ ${LAST} | trunc ${names.runIdLength} }}-${digest}`;
}

function specFlaws(spec: unknown, folder: Folder, argo: Argo, path: string, destination: object): string[] {
  const { repoURL, targetRevision } = argo;
  const policy = at(spec, 'syncPolicy');
  return [
    ...unknownFields(spec, 'spec.', ['project', 'source', 'destination', 'ignoreDifferences', 'syncPolicy']),
    ...unknownFields(policy, 'syncPolicy.', ['automated', 'retry', 'syncOptions']),
    ...differs('project', at(spec, 'project'), argo.names.of(folder.name)),
    ...differs('source', at(spec, 'source'), { repoURL, targetRevision, path }),
    ...differs('the destination', at(spec, 'destination'), destination),
    ...differs('syncPolicy.automated', at(policy, 'automated'), { prune: true, selfHeal: true }),
    // Once its retries are spent, a sync that failed half-way is not tried again.
    ...differs('syncPolicy.retry.limit', at(policy, 'retry', 'limit'), -1),
    ...textsAt(policy, 'syncOptions')
      .filter((option) => !SYNC_OPTIONS.includes(option))
      .map((option) => `${option} changes whether or how Argo CD applies its objects`),
    ...listAt(spec, 'ignoreDifferences')
      .map(canonical)
      .filter((entry) => !IGNORABLE.includes(entry))
      .map((entry) => `it ignores the differences ${entry}, which are then not healed`),
  ];
}
