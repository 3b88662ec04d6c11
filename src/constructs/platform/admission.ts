import { Construct } from 'constructs';
import type { Installation } from '../../config/model.js';
import { admissionObjects } from '../../core/admission/policies.js';
import { platformRunSettings } from '../../core/run-settings.js';
import { metadata } from '../metadata.js';
import { OwnObject } from '../object.js';

/** The ValidatingAdmissionPolicies and their bindings. cdk8s-plus-28 has classes only for their beta version. */
export class Admission extends Construct {
  constructor(scope: Construct, id: string, installation: Installation) {
    super(scope, id);
    for (const { kind, name, spec } of admissionObjects(installation, platformRunSettings(installation))) {
      new OwnObject(this, `${kind.kind}-${name}`, kind, metadata(installation, { name }), () => ({ spec }));
    }
  }
}
