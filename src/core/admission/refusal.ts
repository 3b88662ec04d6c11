/** A policy's name is that of its installation, and one of these. */
const TOPICS = [
  'claims',
  'deletions',
  'fence',
  'handover',
  'network-policies',
  'pods',
  'services',
  'workloads',
] as const;
export type Topic = (typeof TOPICS)[number];

/** What one of the installation's admission policies has said, if `message` holds such a refusal. */
export function refusalIn(message: string | undefined, installation: string): string | undefined {
  const [, policy, said] =
    /ValidatingAdmissionPolicy '(\S+)' with binding '\S+' denied request: (.*)/.exec(message ?? '') ?? [];
  return TOPICS.some((topic) => policy === `${installation}-${topic}`) ? said : undefined;
}
