import type { ApiObject } from 'cdk8s';
import { LIMITS } from '../core/limits.js';
import { Problems } from '../config/place.js';
import { header } from '../output/header.js';
import type { OutputFile } from '../output/plan.js';
import { toYaml } from '../output/yaml.js';
import { filesOf, type FolderChart } from './folder-chart.js';

/** Argo CD applies on the client side, which copies the object into an annotation; those may hold 256 KiB together. */
const OBJECT_BYTES = 250 * 1024;
/** An Application lists its objects, and at about 3,000 it no longer fits into etcd. */
const FOLDER_OBJECTS = 2500;

type ManifestOf = (object: ApiObject) => unknown;

/** The charts' files. Stops at the first that the cluster or Argo CD would refuse for its size. */
export function renderCharts(charts: Iterable<FolderChart>, manifestOf: ManifestOf): OutputFile[] {
  const problems = new Problems();
  const files: OutputFile[] = [];
  for (const chart of charts) {
    files.push(...renderChart(chart, manifestOf, problems));
    problems.throwIfAny();
  }
  return files;
}

function renderChart(chart: FolderChart, manifestOf: ManifestOf, problems: Problems): OutputFile[] {
  const { path, owner, origin } = chart.props;
  const refuse = (message: string): void => problems.add(origin ? `${origin}:1:1` : '', message);
  let [bytes, objects] = [0, 0];

  const document = (object: ApiObject): string => {
    const manifest = manifestOf(object);
    const text = toYaml(manifest);
    const size = text.length > OBJECT_BYTES / 12 ? appliedBytes(manifest) : 0;
    if (size > OBJECT_BYTES) {
      const { kind, metadata } = manifest as { kind: string; metadata: { name: string } };
      refuse(
        `${kind} ${metadata.name} would take ${size} bytes, and Argo CD can apply ${OBJECT_BYTES}; shorten its text`,
      );
    }
    objects++;
    return text;
  };

  const files = [...filesOf(chart)].map(([name, own]) => {
    const text = header(owner) + own.map(document).join('---\n');
    bytes += Buffer.byteLength(text);
    return { path: `${path && `${path}/`}${name}.yaml`, text };
  });

  if (bytes > LIMITS.folderBytes || objects > FOLDER_OBJECTS) {
    const most = `${FOLDER_OBJECTS} objects and ${LIMITS.folderBytes} bytes`;
    refuse(`${path} would hold ${objects} objects in ${bytes} bytes, and one Application takes ${most}; split it`);
  }
  return files;
}

/** The size of the annotations once applied. Go writes each of `<`, `>` and `&` as six bytes. */
function appliedBytes(manifest: unknown): number {
  const { annotations = {} } = (manifest as { metadata: { annotations?: object } }).metadata;
  const json = JSON.stringify(manifest).replace(/[<>&\u2028\u2029]/g, '\\u0000');
  return Buffer.byteLength(json) + Buffer.byteLength(JSON.stringify(annotations));
}
