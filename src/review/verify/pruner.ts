// The pruner may delete in every caller's namespace, so its rights go to this release's program alone.
import { POD_FILES } from '../../core/pruner-settings.js';
import { at, canonical, fieldsAt, listAt, otherKeys, textAt } from '../../core/fields.js';
import { bundledFile } from '../../core/scripts.js';
import { type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { inPart, type Output } from '../../manifests/output.js';
import type { Platform } from '../../manifests/recorded.js';
import { containersOf, type ManifestPod, podsIn } from '../network/workloads.js';
import { type Breach, breachAt } from './findings.js';

const PLAIN_FIELDS = 'name image command resources securityContext terminationMessagePolicy volumeMounts'.split(' ');

export function verifyPruner({ common, installation: { names } }: Output, { images }: Platform): Breach[] {
  const manifests = inPart(common.manifests, 'platform');
  const runsProgram = (pod: ManifestPod): boolean => {
    const [container, ...others] = containersOf(pod);
    const [program, ...mounts] = listAt(container, 'volumeMounts');
    const volume = listAt(pod.spec, 'volumes').find((each) => at(each, 'name') === at(program, 'name'));
    return (
      others.length + otherKeys(container, PLAIN_FIELDS).length === 0 &&
      at(container, 'image') === images.node &&
      canonical(at(container, 'command')) === canonical(['node', `${POD_FILES.folder}/${POD_FILES.program}`]) &&
      at(program, 'mountPath') === POD_FILES.folder &&
      canonical(at(volume, 'configMap')) === canonical({ name: names.pruner }) &&
      mounts.every((mount) => at(mount, 'mountPath') === POD_FILES.argocdFolder)
    );
  };
  const strangers = podsIn(manifests).filter(
    (pod) => at(pod.spec, 'serviceAccountName') === names.pruner && !runsProgram(pod),
  );
  const programs = ofType(manifests, TYPES.configMap).filter(({ name }) => name === names.pruner);
  const isOwn = ({ body }: Manifest, file: string): boolean =>
    file === POD_FILES.settings ||
    ((file === POD_FILES.program || file === POD_FILES.yamlParser) && textAt(body, 'data', file) === bundledFile(file));
  return [
    ...strangers.map(({ manifest }) =>
      breachAt('rights', manifest, "its pods have the pruner's rights, and do not just run its program"),
    ),
    ...programs.flatMap((each) =>
      Object.keys(fieldsAt(each.body, 'data'))
        .filter((file) => !isOwn(each, file))
        .map((file) => breachAt('rights', each, `its ${file} is not that of this release; run paddock synth`)),
    ),
  ];
}
