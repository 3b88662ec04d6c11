// Kubernetes' objects as they come over the wire, with the fields that the API server always fills in.
import type * as k8s from '@kubernetes/client-node' with { 'resolution-mode': 'import' };

/** The library's types describe its own decoded form, in which a time is a Date. */
type Wire<Value> = Value extends Date
  ? string
  : Value extends object
    ? { readonly [Key in keyof Value]: Wire<Value[Key]> }
    : Value;

type Filled<Value, Key extends keyof Value> = Wire<Value & Required<Pick<Value, Key>>>;

type Stored<Value, Key extends keyof Value = never> = Omit<Filled<Value, Key>, 'metadata'> & ApiObject;

export interface ApiObject {
  readonly metadata: Metadata;
}

export type Metadata = Filled<k8s.V1ObjectMeta, 'name' | 'uid' | 'resourceVersion' | 'creationTimestamp'>;

/** Those of an Argo CD Application have no `status`. */
export type Condition = Filled<Partial<k8s.V1Condition>, 'type'>;

export type ContainerState = Wire<k8s.V1ContainerState>;
export type ContainerStatus = Wire<k8s.V1ContainerStatus>;
export type PodSpec = Wire<k8s.V1PodSpec>;

interface WithPods {
  readonly spec: { readonly template: Filled<k8s.V1PodTemplateSpec, 'spec'> };
}

export type Claim = Stored<k8s.V1PersistentVolumeClaim, 'spec'>;
export type ConfigMap = Stored<k8s.V1ConfigMap>;
export type Event = Stored<k8s.CoreV1Event>;
export type Node = Stored<k8s.V1Node, 'spec'>;
export type Pod = Stored<k8s.V1Pod, 'spec'>;
export type ResourceQuota = Stored<k8s.V1ResourceQuota>;
export type Secret = Stored<k8s.V1Secret>;
export type KubeService = Stored<k8s.V1Service, 'spec'>;
export type CronJob = Stored<k8s.V1CronJob, 'spec'>;
export type Job = Stored<k8s.V1Job, 'spec'> & WithPods;
export type DaemonSet = Stored<k8s.V1DaemonSet> & WithPods;
export type Deployment = Stored<k8s.V1Deployment, 'spec'> & WithPods;
export type Ingress = Stored<k8s.V1Ingress, 'spec'>;
export type Lease = Stored<k8s.V1Lease>;
export type ServiceCidr = Stored<k8s.V1ServiceCIDR, 'spec'>;
export type StorageClass = Stored<k8s.V1StorageClass>;
export type AccessReview = Filled<k8s.V1SubjectAccessReview, 'status'>;
export type Definition = Stored<k8s.V1CustomResourceDefinition>;
