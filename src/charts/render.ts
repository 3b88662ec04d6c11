// Turns charts into the files of the output. It counts as it goes, since a small config can stand for a vast output.
import type { ApiObject } from 'cdk8s';
import { isOwnObject } from '../constructs/object.js';
import { InputError, messageOf } from '../core/errors.js';
import type { TypeMeta } from '../core/kinds.js';
import { GUARD_WAIT } from '../constructs/handover.js';
import { PARAMS_FILE } from '../core/folders.js';
import { LIMITS } from '../core/limits.js';
import { isClusterWide } from '../core/object-kinds.js';
import { header } from '../output/header.js';
import type { OutputFile } from '../output/plan.js';
import { toYaml } from '../output/yaml.js';
import { filesOf, type FolderChart } from './folder-chart.js';

/** Argo CD applies on the client side, which copies the object into an annotation; those may hold 256 KiB together. */
const OBJECT_BYTES = 250 * 1024;
/** An Application lists its objects, and at about 3,000 it no longer fits into etcd. */
const FOLDER_OBJECTS = 2500;

interface Manifest extends TypeMeta {
  readonly metadata: { readonly name: string; readonly namespace?: string; readonly annotations?: object };
}

/** Stops at the first object or folder that the cluster or Argo CD would refuse for its size. */
export function* renderCharts(charts: Iterable<FolderChart>): Generator<OutputFile> {
  let bytes = 0;
  for (const chart of charts) {
    const folder = renderChart(chart);
    bytes += folder.bytes;
    if (bytes > LIMITS.outputBytes) {
      const limit = `${LIMITS.outputBytes / 1e6} MB`;
      throw tooLarge(chart, `here the output grows over the limit of ${limit}; shorten what repeats, or split it`);
    }
    yield* folder.files;
  }
}

export function manifestOf(object: ApiObject): Manifest {
  let manifest: Manifest;
  try {
    manifest = object.toJson() as Manifest;
  } catch (error) {
    // The other lines of a patch's error are the whole manifest.
    const [cause] = messageOf(error).split('\n');
    throw InputError.at(object.node.path, `cannot be rendered (${cause}); check its values and its patches' paths`);
  }
  // cdk8s stamps a chart's namespace on every object, even on one that can have none.
  const isStamped = !isOwnObject(object) && isClusterWide(manifest);
  return isStamped ? { ...manifest, metadata: { ...manifest.metadata, namespace: undefined } } : manifest;
}

function renderChart(chart: FolderChart): { files: OutputFile[]; bytes: number } {
  const { path, owner, caller } = chart.props;
  const files: OutputFile[] = [];
  let [bytes, objects] = [0, 0];
  const contents = filesOf(chart);
  // A folder exists only where it has something to sync.
  if (contents.size === 1) contents.delete(GUARD_WAIT);
  for (const [name, own] of contents) {
    const text = header(owner) + own.map((object) => renderObject(object, chart)).join('---\n');
    files.push({ path: `${path && `${path}/`}${name}.yaml`, text });
    bytes += Buffer.byteLength(text);
    objects += own.length;
    if (bytes > LIMITS.folderBytes || objects > FOLDER_OBJECTS) {
      const most = `${FOLDER_OBJECTS} objects and ${LIMITS.folderBytes} bytes`;
      throw tooLarge(chart, `${path} would hold too much, and one Application takes ${most}; split it`);
    }
  }
  if (caller !== undefined && files.length > 0)
    files.push({ path: `${path}/${PARAMS_FILE}`, text: header(owner) + toYaml({ caller }) });
  return { files, bytes };
}

function renderObject(object: ApiObject, chart: FolderChart): string {
  const manifest = manifestOf(object);
  const text = toYaml(manifest);
  // Measuring is slow, and no text grows more than twelvefold when it is applied.
  const size = text.length > OBJECT_BYTES / 12 ? appliedBytes(manifest) : 0;
  if (size <= OBJECT_BYTES) return text;
  const what = `${manifest.kind} ${manifest.metadata.name}`;
  throw tooLarge(chart, `${what} would take ${size} bytes, and Argo CD can apply ${OBJECT_BYTES}; shorten its text`);
}

/** The size of the annotations once applied. Go writes each of `<`, `>` and `&` as six bytes. */
function appliedBytes(manifest: Manifest): number {
  const json = JSON.stringify(manifest).replace(/[<>&\u2028\u2029]/g, '\\u0000');
  return Buffer.byteLength(json) + Buffer.byteLength(JSON.stringify(manifest.metadata.annotations ?? {}));
}

function tooLarge({ props: { origin } }: FolderChart, message: string): InputError {
  return InputError.at(origin ? `${origin}:1:1` : '', message);
}
