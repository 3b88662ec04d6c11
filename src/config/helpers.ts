// What the helper containers take. The constructs write these, and the quota checks count them.
import type { Resources, Run, Task } from './model.js';

export const GATE_RESOURCES: Resources = {
  requests: { cpu: '5m', memory: '8Mi' },
  limits: { cpu: '100m', memory: '32Mi' },
};

export const PROXY_RESOURCES: Resources = {
  requests: { cpu: '10m', memory: '32Mi' },
  limits: { cpu: '250m', memory: '128Mi' },
};

export function hasGate(enforced: boolean, { startBy }: Run, { uses }: Task): boolean {
  return enforced || startBy !== undefined || uses.length > 0;
}
