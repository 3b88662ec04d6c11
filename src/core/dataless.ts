// The own objects that Argo CD may delete when they leave git. Any other may hold data, and waits for a person.
import { type TypeMeta, typeOf } from './kinds.js';

/** Git holds all of such an object, and its controller can make again whatever it owns. By `Kind.group`. */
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
