// The secrets that reach a container as files, with the volumes and the containers that bring them there.
import type { Process } from '../../config/model.js';
import type { SecretUse } from '../../core/schema/process.js';
import type { Provider } from '../../core/schema/transfers.js';
import { SECRET_PREFIX, TOOLS_FOLDER } from '../../core/containers.js';
import { digest } from '../../core/names.js';
import { podScript } from '../../core/scripts.js';
import type { k8s } from '../k8s.js';
import { literal, shellCommand } from '../pod/literal.js';
import { helperSecurity } from '../pod/security.js';
import { environment, stepResourcesAndUser, securityOf } from './process.js';
import type { TaskProps } from './props.js';
import { BUSYBOX, onceOption, RUNNER_MOUNTS, runnerCommand, TOOLS_MOUNT } from './runner.js';

const FILE = 'value';
const FOLDER = `${TOOLS_FOLDER}-secrets`;
const TOKEN_FILE = `${FOLDER}/token/${FILE}`;
/** The shortest life that Kubernetes gives a token. */
const TOKEN_SECONDS = 600;

type Imaged = Process & { readonly image: string };

const volumeName = (start: string, ...parts: string[]): string => `${start}-${digest(parts, 10)}`;
const sourceName = ({ secret, provider = '', key }: SecretUse): string =>
  volumeName(secret ? 'secret' : 'provided', secret ?? provider, key);
const mountAt = (name: string, readOnly?: true): k8s.VolumeMount => ({
  name,
  mountPath: `${FOLDER}/${name}`,
  readOnly,
});
const fileIn = (volume: string): string => `${FOLDER}/${volume}/${FILE}`;

/** Where the runner finds a provider's value for a variable. */
export function providedFile(secret: SecretUse): string {
  return fileIn(sourceName(secret));
}

/** Collects what the mounts that it hands out need. Each value has a volume of its own, which only those who ask mount. */
export class SecretFiles {
  readonly volumes: k8s.Volume[] = [];
  readonly containers: k8s.Container[] = [];

  constructor(private readonly props: TaskProps) {}

  mountsFor(process: Imaged): k8s.VolumeMount[] {
    const mounts = process.secrets.flatMap((secret): k8s.VolumeMount[] => {
      const { path, provider, mode } = secret;
      if (path === undefined) return provider ? [mountAt(this.source(secret), true)] : [];
      const name = mode ? this.copy(this.source(secret), mode, process) : this.source(secret);
      return [{ name, mountPath: path, subPath: FILE, readOnly: true }];
    });
    return [...new Map(mounts.map((mount) => [mount.mountPath, mount])).values()];
  }

  private source(use: SecretUse): string {
    const { secret, provider = '', key } = use;
    const name = sourceName(use);
    if (secret) this.add({ name, secret: { secretName: secret, items: [{ key, path: FILE }] } });
    else if (this.add({ name, emptyDir: { medium: 'Memory' } })) this.ask(provider, key, name);
    return name;
  }

  /** The operator's command, with none of the run's variables or files. */
  private ask(provider: string, key: string, volume: string): void {
    const { installation } = this.props;
    const { image, command, audience, env } = installation.providers.get(provider) as Provider;
    const token = volumeName('token', provider);
    this.add({
      name: token,
      projected: { sources: [{ serviceAccountToken: { audience, expirationSeconds: TOKEN_SECONDS, path: FILE } }] },
    });
    const name = this.nextName();
    const isLine = typeof command === 'string';
    const program = isLine ? [...shellCommand(command), provider] : command.map(literal);
    const options = [
      ...onceOption(this.props.task),
      ...(isLine ? ['shell'] : []),
      `save=${fileIn(volume)}`,
      `mask=${TOKEN_FILE}`,
    ];
    this.containers.push({
      name,
      image,
      ...runnerCommand(name, options, [...program, literal(key)]),
      env: environment({ env: env ?? {}, secrets: [] }, this.props, { HOME: '/tmp', PADDOCK_TOKEN_FILE: TOKEN_FILE }),
      resources: stepResourcesAndUser(this.props).resources,
      securityContext: { ...helperSecurity(installation), readOnlyRootFilesystem: undefined },
      volumeMounts: [...RUNNER_MOUNTS, mountAt(volume), { name: token, mountPath: `${FOLDER}/token`, readOnly: true }],
    });
  }

  /**
   * The kubelet gives a Secret's files to root, and opens them to the pod's group, which ssh refuses. A copy that is
   * made in the same image, as the same user, has just the owner and the mode.
   */
  private copy(source: string, mode: string, process: Imaged): string {
    const securityContext = securityOf(process, this.props);
    const name = volumeName('copy', source, mode, process.image, JSON.stringify(process.user ?? null));
    if (this.add({ name, emptyDir: { medium: 'Memory' } })) {
      this.containers.push({
        name: this.nextName(),
        image: process.image,
        command: [...shellCommand(podScript('secret-copy.sh'), [...BUSYBOX, 'sh']), 'copy'],
        args: [fileIn(source), fileIn(name), mode, ...BUSYBOX],
        resources: stepResourcesAndUser(this.props).resources,
        securityContext,
        volumeMounts: [TOOLS_MOUNT, mountAt(source, true), mountAt(name)],
      });
    }
    return name;
  }

  /** False where it is there already. */
  private add(volume: k8s.Volume): boolean {
    const isNew = !this.volumes.some(({ name }) => name === volume.name);
    if (isNew) this.volumes.push(volume);
    return isNew;
  }

  private nextName(): string {
    return `${SECRET_PREFIX}${this.containers.length + 1}`;
  }
}
