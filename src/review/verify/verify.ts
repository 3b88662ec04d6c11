import { join } from 'node:path';
import { FOLDERS } from '../../core/folders.js';
import { flatMapAll } from '../../manifests/manifest.js';
import {
  type CallerOutput,
  inPart,
  type Output,
  readCaller,
  refuseOtherRelease,
  systemNamespaceOf,
} from '../../manifests/output.js';
import { platformOf } from '../fence/recorded.js';
import { readPolicies } from '../network/policy.js';
import { verifyAdmission, verifyAdmitted } from './admission.js';
import { verifyApps } from './apps.js';
import { admissionIn, type Admits, argoOf } from './argo-settings.js';
import { verifyArgo } from './argocd.js';
import { podPatchExceptions, verifyCeilings, verifyRecord } from './ceilings.js';
import { verifyFiles, verifyObjects, verifyOrder, verifyParams } from './delivery.js';
import type { Finding } from './findings.js';
import { verifyCanary } from './gate.js';
import { networkExceptions, verifyIdentityLabels, verifyNetwork, verifyPolicySpec } from './network.js';
import { verifyPodSecurity } from './pod-security.js';
import { verifyNamed } from './projects.js';
import { verifyProxies } from './proxies.js';
import { verifyCallerRights, verifyPlatformRights, verifyPruner } from './rights.js';
import { Fleet, type Scope } from './scope.js';
import { verifyServices } from './service-pods.js';

/**
 * What breaks a guarantee, and the exceptions that the operator named: in the platform, and for these callers. Without
 * `callers`, all are read, one at a time.
 */
export function verify(output: Output, callers?: readonly CallerOutput[]): Finding[] {
  const { ofPlatform, ofCaller } = proofOf(output, callers);
  return [
    ...ofPlatform(),
    ...(callers?.flatMap(ofCaller) ??
      flatMapAll(output.callers.keys(), (namespace) => ofCaller(readCaller(output, namespace)))),
  ];
}

/** The parts of `verify`, for a reader that has one caller in memory at a time. */
export interface Proof {
  readonly ofPlatform: () => Finding[];
  readonly ofCaller: (caller: CallerOutput) => Finding[];
}

export function proofOf(output: Output, alreadyRead: readonly CallerOutput[] = []): Proof {
  refuseOtherRelease(output);
  const { installation, folder } = output;
  const fleet = new Fleet(alreadyRead, new Set(output.callers.keys()), output);
  const admits = admissionIn(output);
  const [platform, argo] = [platformOf(output), argoOf(output)];
  return {
    ofPlatform: () => [
      ...verifyPlatform(output, admits),
      ...verifyPodSecurity(systemNamespaceOf(output), join(folder, FOLDERS.platform.name)),
      ...verifyRecord(systemNamespaceOf(output), platform),
      ...networkExceptions(platform),
      ...(platform ? [...verifyCanary(output, platform), ...verifyPruner(output, platform)] : []),
      ...podPatchExceptions(platform),
    ],
    ofCaller: (caller) => {
      const scope = {
        installation,
        platform,
        caller,
        fleet,
        folder: join(folder, FOLDERS.callers.name, caller.namespace),
      };
      const ofProjects = argo ? [...verifyNamed(caller, argo, output), ...verifyApps(scope, argo)] : [];
      return [...verifyCaller(scope, admits), ...ofProjects].map((finding) => ({ ...finding, caller: caller.name }));
    },
  };
}

function verifyPlatform(output: Output, admits: Admits): Finding[] {
  const { installation, common } = output;
  return [
    ...verifyFiles(common.files),
    ...verifyObjects(common.manifests, installation, admits),
    ...verifyArgo(output),
    ...verifyAdmission(output),
    ...verifyPlatformRights(common.manifests, installation),
    ...readPolicies(inPart(common.manifests, 'platform')).flatMap(verifyPolicySpec),
  ];
}

function verifyCaller(scope: Scope, admits: Admits): Finding[] {
  const { caller, installation, folder } = scope;
  return [
    ...verifyFiles(caller.files),
    ...verifyParams(caller),
    ...verifyObjects(caller.manifests, installation, admits),
    ...verifyOrder(scope),
    ...verifyPodSecurity(caller.namespaceObject, folder),
    ...verifyNetwork(scope),
    ...verifyIdentityLabels(scope),
    ...verifyProxies(scope),
    ...verifyServices(scope),
    ...verifyCallerRights(scope),
    ...verifyCeilings(scope),
    ...verifyAdmitted(scope),
  ];
}
