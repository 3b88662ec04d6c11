// Argo CD's objects must bring these folders to the cluster, all of them and nothing else. Each is compared with the
// one form that is known to be safe. That form is written out here, so that a mistake in the generator shows.
import { posix } from 'node:path';
import { IN_CLUSTER, type SetFolder } from '../../core/argocd-names.js';
import { at, canonical, listAt, textAt, textsAt } from '../../core/fields.js';
import { ALL_FOLDERS, type Folder } from '../../core/folders.js';
import { managedLabels } from '../../core/labels.js';
import { type Manifest, TYPES } from '../../manifests/manifest.js';
import { inPart, type Output, type OutputNames } from '../../manifests/output.js';
import { type Argo, argoOf, ownProjectsOf } from './argo-settings.js';
import { type Breach, breachAt, breachesAt, differs, unknownFields } from './findings.js';
import { projectFlaws } from './projects.js';

const WATCHED_PATHS = 'argocd.argoproj.io/manifest-generate-paths';
/** What the API server refuses to change, and the retries that a cancel takes away. All else must be healed. */
const IGNORABLE = [
  {
    group: 'batch',
    kind: 'Job',
    jsonPointers: [
      '/spec/template',
      '/spec/podFailurePolicy',
      '/spec/backoffLimit',
      '/spec/completionMode',
      '/spec/completions',
      '/spec/successPolicy',
      '/spec/backoffLimitPerIndex',
      '/spec/maxFailedIndexes',
    ],
  },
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

export function verifyArgo(output: Output): Breach[] {
  const argo = argoOf(output);
  if (!argo) return [{ guarantee: 'delivery', witness: 'there is no root Application', place: output.folder }];

  const unchecked = new Set<Manifest | undefined>(inPart(output.common.manifests, 'bootstrap', 'argocd'));
  for (const namespace of output.callers.keys())
    for (const name of ownProjectsOf(namespace, argo)) unchecked.delete(argo.project(name));
  const check = (type: string, folder: Folder, flawsOf: (manifest: Manifest) => string[]): Breach[] => {
    const manifest = argo.find(type, folder);
    if (!manifest) {
      const witness = `the ${type} ${argo.names.of(folder.name)} is missing`;
      return [{ guarantee: 'delivery', witness, place: output.folder }];
    }
    unchecked.delete(manifest);
    return breachesAt('delivery', manifest, flawsOf(manifest));
  };
  // Without its project, each object of such a folder is reported as not admitted.
  const isInUse = (folder: Folder): boolean =>
    !folder.onDemand || [TYPES.project, TYPES.applicationSet].some((type) => argo.find(type, folder));
  const breaches = ALL_FOLDERS.filter(isInUse).flatMap((folder) => [
    ...check(TYPES.project, folder, (project) => projectFlaws(project, folder, argo, output)),
    ...(folder.levels.length > 0
      ? check(TYPES.applicationSet, folder, ({ body }) => applicationSetFlaws(body, folder, argo, output.installation))
      : check(TYPES.application, folder, ({ body }) => applicationFlaws(body, folder, argo, output.installation))),
  ]);
  return [
    ...breaches,
    ...[...unchecked]
      .filter((each) => each !== undefined)
      .map((manifest) =>
        breachAt('delivery', manifest, "it is not one of Paddock's, and can bring anything to the cluster"),
      ),
  ];
}

function applicationFlaws(body: unknown, folder: Folder, argo: Argo, { names }: OutputNames): string[] {
  const destination =
    folder.name === 'argocd'
      ? { server: IN_CLUSTER.server, namespace: argo.namespace }
      : { ...argo.cluster, namespace: names.systemNamespace };
  return [
    ...differs(WATCHED_PATHS, textAt(body, 'metadata', 'annotations', WATCHED_PATHS), '.'),
    ...specFlaws(at(body, 'spec'), folder, argo, posix.join(argo.path, folder.name), destination),
  ];
}

function applicationSetFlaws(body: unknown, folder: Folder, argo: Argo, { keys }: OutputNames): string[] {
  const spec = at(body, 'spec');
  const ofRuns = folder.name === 'runs';
  const namespace = `{{ ${ofRuns ? PARENT : LAST} }}`;
  const path = posix.join(argo.path, folder.name, ofRuns ? '*/*' : '*');
  const generators = [{ directories: [{ path }] }, { files: [{ path: `${path}/application.params` }] }].map(
    (finds) => ({
      git: { repoURL: argo.repoURL, revision: argo.targetRevision, values: { folder: '{{ .path.path }}' }, ...finds },
    }),
  );
  const ofNamed = `{{ if not (regexMatch "^${argo.callerPrefix}[0-9a-f]{16}$" (${ofRuns ? PARENT : LAST})) }}-${namespace}{{ end }}`;
  const labels = {
    ...managedLabels(keys),
    [keys.root]: argo.names.root,
    [keys.caller]: namespace,
    [keys.callerName]: '{{ dig "caller" "" . }}',
    ...(ofRuns && { [keys.run]: `{{ ${LAST} }}` }),
  };
  const metadata = at(spec, 'template', 'metadata');
  return [
    ...unknownFields(spec, 'spec.', SET_FIELDS),
    ...differs(
      'ignoreApplicationDifferences',
      at(spec, 'ignoreApplicationDifferences'),
      ofRuns ? FINALIZERS : undefined,
    ),
    ...unknownFields(at(spec, 'template'), 'template.', ['metadata', 'spec']),
    ...unknownFields(metadata, 'template.metadata.', ['name', 'labels', 'annotations']),
    ...differs('generators', at(spec, 'generators'), [{ merge: { mergeKeys: ['values'], generators } }]),
    ...differs('goTemplate', at(spec, 'goTemplate'), true),
    ...differs('goTemplateOptions', at(spec, 'goTemplateOptions'), ['missingkey=error']),
    ...differs('syncPolicy', at(spec, 'syncPolicy'), ofRuns ? { preserveResourcesOnDeletion: true } : undefined),
    ...differs('template.metadata.name', at(metadata, 'name'), nameTemplate(folder, argo)),
    ...differs('template.metadata.labels', at(metadata, 'labels'), labels),
    ...differs('template.metadata.annotations', at(metadata, 'annotations'), { [WATCHED_PATHS]: '.' }),
    ...specFlaws(
      at(spec, 'template', 'spec'),
      folder,
      argo,
      '{{ .path.path }}',
      { ...argo.cluster, namespace },
      ofNamed,
    ),
  ];
}

/** Where two folders get one name, only one of them is applied. */
function nameTemplate({ name }: Folder, { names }: Argo): string {
  if (name !== 'runs') {
    const named = `{{ ${LAST} | trunc ${names.namespaceLength} }}-{{ ${LAST} | sha256sum | trunc 10 }}`;
    return `${names.start(name as SetFolder)}{{ if regexMatch "[0-9a-f]{16}$" ${LAST} }}{{ ${LAST} | trunc -16 }}{{ else }}${named}{{ end }}`;
  }
  const digest = `{{ printf "%s\\x00%s" (${PARENT}) ${LAST} | sha256sum | trunc 16 }}`;
  return `${names.start('runs')}{{ ${LAST} | trunc ${names.runIdLength} }}-${digest}`;
}

function specFlaws(
  spec: unknown,
  folder: Folder,
  argo: Argo,
  path: string,
  destination: object,
  ofNamed = '',
): string[] {
  const { repoURL, targetRevision } = argo;
  const policy = at(spec, 'syncPolicy');
  return [
    ...unknownFields(spec, 'spec.', ['project', 'source', 'destination', 'ignoreDifferences', 'syncPolicy']),
    ...unknownFields(policy, 'syncPolicy.', ['automated', 'retry', 'syncOptions']),
    ...differs('project', at(spec, 'project'), argo.names.of(folder.name) + ofNamed),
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
      .map((entry) => `it ignores the differences ${entry}, so Argo CD does not undo such edits on the cluster`),
  ];
}
