import { Construct } from 'constructs';
import type { Installation, Naming } from '../../config/model.js';
import { type AdmissionObject, admissionObjects } from '../../core/admission/policies.js';
import { FOLDERS } from '../../core/folders.js';
import { platformRunSettings } from '../../core/run-settings.js';
import type { TextMap } from '../../core/text.js';
import { metadata } from '../metadata.js';
import { OwnObject } from '../object.js';

/** The ValidatingAdmissionPolicies of callers' namespaces, and their bindings. */
export class Admission extends Construct {
  constructor(scope: Construct, id: string, installation: Installation) {
    super(scope, id);
    const argoNames = installation.argocd.names;
    addAdmissionObjects(
      this,
      installation,
      admissionObjects({ ...installation, argoNames }, platformRunSettings(installation)),
    );
  }
}

/** cdk8s-plus-28 has classes only for their beta version. */
export function addAdmissionObjects(
  scope: Construct,
  naming: Naming,
  objects: readonly AdmissionObject[],
  annotations?: TextMap,
): void {
  const { admissionPolicy, admissionBinding } = FOLDERS.platform.holds;
  for (const { kind, name, spec } of objects) {
    const content = kind === admissionPolicy.kind ? admissionPolicy : admissionBinding;
    new OwnObject(scope, `${kind.kind}-${name}`, kind, metadata(naming, { name, content, annotations }), () => ({
      spec,
    }));
  }
}
