// One kubeconfig file, as @kubernetes/client-node reads it, with the fields that the library drops.
import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type * as library from '@kubernetes/client-node' with { 'resolution-mode': 'import' };
import { load } from 'js-yaml';
import { decode } from '../core/decode.js';
import { codeOf, InputError } from '../core/errors.js';

export interface ExecPlugin {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  readonly provideClusterInfo?: boolean;
}

export interface UserEntry extends library.User {
  readonly exec?: ExecPlugin;
  readonly tokenFile?: string;
  /** Headers. */
  readonly impersonation?: Readonly<Record<string, string[]>>;
}

export interface ClusterEntry extends library.Cluster {
  /** What the cluster's entry holds for an exec plugin. */
  readonly execConfig?: unknown;
}

export interface KubeconfigFile {
  readonly currentContext?: string;
  readonly contexts: readonly library.Context[];
  readonly clusters: readonly ClusterEntry[];
  readonly users: readonly UserEntry[];
}

interface WrittenUser {
  readonly exec?: ExecPlugin;
  readonly tokenFile?: string;
  readonly as?: string;
  readonly 'as-uid'?: string;
  readonly 'as-groups'?: readonly string[];
  readonly 'as-user-extra'?: Readonly<Record<string, readonly string[]>>;
}

interface Written {
  readonly users?: readonly { readonly name: string; readonly user?: WrittenUser }[];
  readonly clusters?: readonly {
    readonly name: string;
    readonly cluster?: { readonly extensions?: readonly { readonly name: string; readonly extension: unknown }[] };
  }[];
}

export async function readKubeconfig(file: string): Promise<KubeconfigFile> {
  const config = new (await import('@kubernetes/client-node')).KubeConfig();
  try {
    // With `json`, the last of a repeated key wins, as for kubectl.
    const written = load(decode(file, readFileSync(file)), { json: true }) as Written | undefined;
    if (!written) return config;
    config.loadFromString(JSON.stringify(written), { onInvalidEntry: 'filter' });
    config.makePathsAbsolute(dirname(file));
    return {
      currentContext: config.currentContext,
      contexts: config.contexts,
      clusters: config.clusters.map((cluster) => {
        const extensions = named(written.clusters, cluster.name)?.cluster?.extensions;
        return { ...cluster, execConfig: named(extensions, 'client.authentication.k8s.io/exec')?.extension };
      }),
      users: config.users.map((user) => completed(user, named(written.users, user.name)?.user ?? {}, dirname(file))),
    };
  } catch (error) {
    // The parser's message quotes the file, tokens and all.
    throw InputError.at(file, `is no readable kubeconfig (${codeOf(error) ?? 'bad form'}); try kubectl config view`);
  }
}

function named<Entry extends { name: string }>(list: readonly Entry[] | undefined, name: string): Entry | undefined {
  return list?.find((entry) => entry.name === name);
}

function completed(user: library.User, written: WrittenUser, folder: string): UserEntry {
  const { exec, tokenFile } = written;
  const isOnPath = exec && basename(exec.command) === exec.command;
  // kubectl starts no plugin for a user who has other credentials.
  const hasOwn = tokenFile || user.token || user.username || user.certData || user.certFile;
  return {
    ...user,
    exec: exec && !hasOwn ? { ...exec, command: isOnPath ? exec.command : resolve(folder, exec.command) } : undefined,
    tokenFile: tokenFile && resolve(folder, tokenFile),
    impersonateUser: undefined,
    impersonation: impersonationOf(written),
  };
}

function impersonationOf(user: WrittenUser): Record<string, string[]> {
  const extra = Object.entries(user['as-user-extra'] ?? {});
  const headers = [
    ['User', user.as ? [user.as] : []],
    ['Uid', user['as-uid'] ? [user['as-uid']] : []],
    ['Group', user['as-groups'] ?? []],
    ...extra.map(([key, values]) => [`Extra-${encodeURIComponent(key)}`, values] as const),
  ] as const;
  // The API server reads a header as UTF-8, and Node writes it as Latin-1.
  const asBytes = (value: string): string => Buffer.from(value).toString('latin1');
  return Object.fromEntries(headers.map(([name, values]) => [`Impersonate-${name}`, values.map(asBytes)]));
}
