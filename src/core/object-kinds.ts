import { typeOf, type TypeMeta } from './kinds.js';

/** The kinds of Kubernetes itself that have no namespace. For a custom kind, only the cluster knows. */
const CLUSTER_WIDE = new Set([
  'Namespace',
  'Node',
  'PersistentVolume',
  'MutatingAdmissionPolicy.admissionregistration.k8s.io',
  'MutatingAdmissionPolicyBinding.admissionregistration.k8s.io',
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  'ValidatingAdmissionPolicy.admissionregistration.k8s.io',
  'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
  'CustomResourceDefinition.apiextensions.k8s.io',
  'APIService.apiregistration.k8s.io',
  'CertificateSigningRequest.certificates.k8s.io',
  'ClusterTrustBundle.certificates.k8s.io',
  'FlowSchema.flowcontrol.apiserver.k8s.io',
  'PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io',
  'IngressClass.networking.k8s.io',
  'IPAddress.networking.k8s.io',
  'ServiceCIDR.networking.k8s.io',
  'RuntimeClass.node.k8s.io',
  'ClusterRole.rbac.authorization.k8s.io',
  'ClusterRoleBinding.rbac.authorization.k8s.io',
  'DeviceClass.resource.k8s.io',
  'ResourceSlice.resource.k8s.io',
  'PriorityClass.scheduling.k8s.io',
  'CSIDriver.storage.k8s.io',
  'CSINode.storage.k8s.io',
  'StorageClass.storage.k8s.io',
  'VolumeAttachment.storage.k8s.io',
  'VolumeAttributesClass.storage.k8s.io',
]);

export function isClusterWide(type: TypeMeta): boolean {
  return CLUSTER_WIDE.has(typeOf(type));
}

/**
 * The kinds in a caller's `objects` that Argo CD may delete when they leave git, because they can be made again from git.
 * Any other kind may hold data, so a person must delete it.
 */
const DATALESS: ReadonlySet<string> = new Set([
  'ConfigMap',
  'Service',
  'Ingress.networking.k8s.io',
  'PodDisruptionBudget.policy',
  'HorizontalPodAutoscaler.autoscaling',
  'HTTPRoute.gateway.networking.k8s.io',
  'GRPCRoute.gateway.networking.k8s.io',
  'Route.route.openshift.io',
  'Certificate.cert-manager.io',
  'Issuer.cert-manager.io',
  'ExternalSecret.external-secrets.io',
  'SecretStore.external-secrets.io',
  'SealedSecret.bitnami.com',
  'SecretProviderClass.secrets-store.csi.x-k8s.io',
  'PodMonitor.monitoring.coreos.com',
  'ServiceMonitor.monitoring.coreos.com',
  'PrometheusRule.monitoring.coreos.com',
]);

export function isDataless(type: TypeMeta): boolean {
  return DATALESS.has(typeOf(type));
}

/** The types of Service that need `allowedServiceTypes`. */
export const EXPOSED_SERVICE_TYPES = ['NodePort', 'LoadBalancer'] as const;
