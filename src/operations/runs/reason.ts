/** Scripts go by the keys, and docs/troubleshooting.md is headed by the texts. */
export const HEADINGS = {
  'not-synced': 'not synced',
  starting: 'starting',
  quota: 'quota',
  queued: 'queued',
  'queue-missing': 'queue missing',
  'pod-refused': 'pod refused',
  'scope-in-use': 'scope in use',
  'workspace-in-use': 'workspace in use',
  unschedulable: 'unschedulable',
  'zones-differ': 'zones differ',
  'image-pull': 'image pull',
  'missing-secret': 'missing secret',
  'cannot-start': 'cannot start',
  'helper-not-ready': 'helper not ready',
  'service-unhealthy': 'service unhealthy',
  'policies-not-enforced': 'policies not enforced',
  'no-dns': 'no DNS',
  'node-unreachable': 'node unreachable',
  'past-start-by': 'past startBy',
  'waited-too-long': 'waited too long',
  timeout: 'timeout',
  'out-of-memory': 'out of memory',
  evicted: 'evicted',
  'node-restarted': 'node restarted',
  'step-failed': 'step failed',
  'checkout-failed': 'checkout failed',
  'secret-failed': 'secret failed',
  'upload-failed': 'upload failed',
  'handover-failed': 'handover failed',
  cancelled: 'cancelled',
  'earlier-failure': 'earlier failure',
  'condition-not-met': 'condition not met',
  'old-settings': 'old settings',
  'definition-differs': 'definition differs',
  'left-git': 'left git',
  'job-deleted': 'job deleted',
  unknown: 'unknown',
} as const;

export type ReasonCode = keyof typeof HEADINGS;

/** Why a task waits, has failed or was skipped. */
export interface Reason {
  readonly code: ReasonCode;
  readonly detail: string;
}

export function reasonText({ code, detail }: Reason): string {
  return `${HEADINGS[code]}: ${detail.replace(/\s+/g, ' ').trim()}`;
}
