// The keys of a task that become containers and volumes of Paddock's own, read back from its Job.
import { SYNC_WAVE } from '../../core/sync-options.js';
import {
  ARTIFACTS_CONTAINER,
  CHECKOUT_CONTAINER,
  SECRET_PREFIX,
  STEP_PREFIX,
  UNCHANGED_CONTAINER,
} from '../../core/containers.js';
import { at, canonical, fieldsAt, listAt, textAt, textsAt } from '../../core/fields.js';
import { type LabelKeys, QUEUE_NAME } from '../../core/labels.js';
import { compareText } from '../../core/text.js';
import { unique } from '../collections.js';
import type { Manifest } from '../../manifests/manifest.js';
import { variableOf } from '../network/workloads.js';
import { type Edit, editsOutside, formatPath } from './edits.js';

const POD = ['spec', 'template', 'spec'];

function named(items: readonly unknown[], start: string): unknown[] {
  return items.filter((item) => textAt(item, 'name')?.startsWith(start));
}

const containers = ({ body }: Manifest, start: string): unknown[] =>
  named(listAt(body, ...POD, 'initContainers'), start);
const volumes = ({ body }: Manifest, start: string): unknown[] => named(listAt(body, ...POD, 'volumes'), start);
const wordsOf = (container: unknown): string[] => [...textsAt(container, 'command'), ...textsAt(container, 'args')];

/** For each key, the parts of a Job that it decides. */
const PARTS: Record<string, (job: Manifest) => unknown> = {
  artifacts: (job) =>
    containers(job, ARTIFACTS_CONTAINER).map((each) => [
      wordsOf(each),
      ['PATHS', 'EXCLUDED', 'NO_MATCH_EXIT'].map((name) => variableOf(each, name)),
    ]),
  checkout: (job) => [
    containers(job, CHECKOUT_CONTAINER).map((each) =>
      ['REPO', 'REF', 'DEPTH', 'FOLDER', 'SKIP_LFS', 'SUBMODULES_FROM'].map((name) => variableOf(each, name)),
    ),
    volumes(job, CHECKOUT_CONTAINER),
  ],
  retries: ({ body }) =>
    listAt(body, 'spec', 'podFailurePolicy', 'rules').filter((rule) => at(rule, 'action') === 'Count'),
  scratch: (job) => [
    volumes(job, 'scratch-'),
    named(listAt(containers(job, STEP_PREFIX)[0], 'volumeMounts'), 'scratch-'),
  ],
  secrets: (job) => containers(job, SECRET_PREFIX).map(wordsOf),
  shm: (job) => volumes(job, 'shm'),
  skipIfUnchanged: (job) => containers(job, UNCHANGED_CONTAINER).map((each) => at(each, 'args')),
  when: (job) =>
    containers(job, STEP_PREFIX).flatMap((step) => textsAt(step, 'command').filter((word) => word.startsWith('when='))),
};

/** What a person would call the parts of a pod that these edits touch. */
export function editedFields(before: Manifest, after: Manifest, edits: readonly Edit[], keys: LabelKeys): string[] {
  const definition = ['spec', 'template', 'metadata', 'annotations', keys.definition];
  const ownKeys = Object.entries(PARTS).flatMap(([key, partsOf]) =>
    canonical(partsOf(before)) === canonical(partsOf(after)) ? [] : [key],
  );
  return unique([...editsOutside(edits, definition).map((edit) => fieldOf(edit, keys)), ...ownKeys]).sort(compareText);
}

/** The field of the pod or of a container, such as `image`: the same for all Jobs that one edit touches. */
function fieldOf(edit: Edit, keys: LabelKeys): string {
  const [, top = '', section, field = '', entry, containerField] = edit.path;
  if (section === SYNC_WAVE) return 'needs';
  if (top !== 'template' || section === undefined) return top;
  if (entry === keys.network || entry === keys.proxy) return 'network';
  if (entry?.startsWith(keys.uses)) return 'uses';
  if (entry === QUEUE_NAME) return 'queue';
  if (field !== 'containers' && field !== 'initContainers') return field || formatPath(edit.path);
  // A place instead of a name means that another container stands there.
  return containerField === undefined || /^\[\d+\]$/.test(entry ?? '') ? 'containers' : containerField;
}

export function checkoutsOf(job: Manifest): string[] {
  return containers(job, CHECKOUT_CONTAINER).map(
    (each) =>
      `${variableOf(each, 'REPO') ?? ''} at ${variableOf(each, 'REF') ?? ''}${variableOf(each, 'SUBMODULES_FROM') ? ' with submodules' : ''}`,
  );
}

export function maySkip(job: Manifest): boolean {
  return containers(job, UNCHANGED_CONTAINER).length > 0;
}

/** Kubernetes tries six times more where a Job names no limit. */
export function retriesIn(backoffLimit: unknown): number {
  return Number(backoffLimit ?? 6);
}

/** `ci/hook of vault`. A Job does not name a provider, which is known by its image and the audience of its token. */
export function providedKeysOf(job: Manifest, providers: unknown): string[] {
  return containers(job, SECRET_PREFIX).flatMap((container) =>
    listAt(container, 'volumeMounts')
      .flatMap((mount) => volumes(job, 'token-').filter((volume) => at(volume, 'name') === at(mount, 'name')))
      .flatMap((volume) => listAt(volume, 'projected', 'sources'))
      .map((source) => {
        const audience = textAt(source, 'serviceAccountToken', 'audience');
        const names = Object.entries(fieldsAt(providers))
          .filter(([, each]) => at(each, 'audience') === audience && at(each, 'image') === at(container, 'image'))
          .map(([name]) => name);
        return `${wordsOf(container).at(-1) ?? ''} of ${names.join(' or ') || 'an unknown provider'}`;
      }),
  );
}
