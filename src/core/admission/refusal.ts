/** What one of the installation's admission policies has said, if `message` holds such a refusal. */
export function refusalIn(message: string | undefined, installation: string): string | undefined {
  const [, policy = '', said] =
    /ValidatingAdmissionPolicy '(\S+)' with binding '\S+' denied request: (.*)/.exec(message ?? '') ?? [];
  return policy.startsWith(`${installation}-`) ? said : undefined;
}
