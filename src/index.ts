export { CallerNamespace, CallerRoles } from './library/caller-namespace.js';
export { Paddock, type PaddockCaller, type PaddockRun } from './library/paddock.js';
export type {
  AccessGrant,
  AllowedEgress,
  AllowedEgressToNamespace,
  AllowedIngress,
  CallerNamespaceProps,
  CallerRolesProps,
  InstallationProps,
  LinkHalf,
  PaddockProps,
  Port,
  Quantity,
  RunProps,
  ServerSubject,
} from './library/props.js';
