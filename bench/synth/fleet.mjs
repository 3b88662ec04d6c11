import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const HEAD = `argocd:
  repoURL: https://git.example.com/platform/gitops.git
defaults:
  issuer: https://login.example.com
  quota: { requests.memory: 16Gi }
  defaultResources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
`;

/** A config with ten objects a caller. Without `inFiles`, its paddock.yaml also serves Helm as the values file. */
export function writeFleet(folder, { callers, runs = 0, inFiles = false, hosts = 0 }) {
  const texts = Array.from(
    { length: callers },
    (_, index) => `    subject: user-${index}\n    quota: { requests.cpu: ${2 + (index % 50)} }\n`,
  );
  mkdirSync(join(folder, 'callers'), { recursive: true });
  if (inFiles) texts.forEach((text, index) => writeFileSync(join(folder, 'callers', `c${index}.yaml`), text));
  const inline = inFiles ? [] : texts.map((text, index) => `  c${index}:\n${text}`);
  const allow = Array.from({ length: hosts }, (_, index) => `host-${index}.example.com`).join(', ');
  const network = hosts > 0 ? `  defaultNetwork: &hosts { allow: [${allow}] }\n  maxNetwork: *hosts\n` : '';
  writeFileSync(join(folder, 'paddock.yaml'), `${HEAD}${network}callers:\n${inline.join('')}`);
  for (let index = 0; index < runs; index++) {
    const own = join(folder, 'runs', `c${index % callers}`);
    mkdirSync(own, { recursive: true });
    writeFileSync(
      join(own, `r${index}.yaml`),
      `tasks:\n  go:\n    image: busybox:1\n    cmds:\n      - echo ${index}\n`,
    );
  }
}
