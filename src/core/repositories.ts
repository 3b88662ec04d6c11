// Git URLs. `URL` would decode and resolve what git hands to the server as it is, and knows no `user@host:path`.
import { matchesPattern } from './patterns.js';

const PORTS = new Map([
  ['https', 443],
  ['http', 80],
  ['ssh', 22],
  ['git', 9418],
]);
const HOST = String.raw`(?:\w[-\w.]*@)?([a-z0-9*][-a-z0-9.*]*)`;
const PATH = String.raw`([\w~*/][-\w.~*/+@]*)`;
const WITH_SCHEME = new RegExp(String.raw`^([a-z]+)://${HOST}(?::([1-9]\d{0,4}))?/${PATH}$`);
const LIKE_SCP = new RegExp(String.raw`^()${HOST}():(?!//)${PATH}$`);

export interface GitUrl {
  readonly scheme: string;
  readonly host: string;
  readonly port: number;
  readonly path: string;
}

/** It takes `*` as a letter, and so reads patterns too. */
export function parseRepository(url: string): GitUrl | undefined {
  const [, typed, host, port, path] = url.length > 1000 ? [] : (WITH_SCHEME.exec(url) ?? LIKE_SCP.exec(url) ?? []);
  const scheme = typed || 'ssh';
  const usual = PORTS.get(scheme);
  if (host === undefined || path === undefined || !usual || /(^|\/)\.\.?(\/|$)/.test(path)) return undefined;
  return { scheme, host, port: port ? Number(port) : usual, path };
}

/** The host and the path are each matched on their own, and `.git` at the end makes no difference. */
export function matchesRepository(pattern: string, url: string): boolean {
  const [wanted, found] = [parseRepository(pattern), parseRepository(url)];
  if (!wanted || !found) return found !== undefined && pattern === '*';
  return (
    wanted.scheme === found.scheme &&
    wanted.port === found.port &&
    matchesPattern(wanted.host, found.host) &&
    matchesPattern(bare(wanted), bare(found))
  );
}

/** As the checkout's script matches a submodule against it. */
export function partsOfPattern(pattern: string): string {
  const wanted = parseRepository(pattern);
  return wanted ? `${wanted.scheme} ${wanted.host} ${wanted.port} ${bare(wanted)}` : pattern;
}

export const CI_SYSTEMS = ['github', 'gitlab', 'none'] as const;
export type CiSystem = (typeof CI_SYSTEMS)[number];

const CI_BY_HOST: readonly (readonly [RegExp, CiSystem])[] = [
  [/(^|[-.])gitlab([-.\d]|$)/, 'gitlab'],
  [/(^|[-.])github([-.\d]|$)|\.ghe\.com$/, 'github'],
  [
    /(^|[-.])(bitbucket|gitea|forgejo|codeberg|gerrit|git-codecommit)[-.]|(^|\.)(dev\.azure|visualstudio)\.com$/,
    'none',
  ],
];

/** What the name of a repository's server says about its CI system, if anything. */
export function ciSystemOf(url: string): CiSystem | undefined {
  // A remote's URL may hold a password, or characters that a config's may not.
  const [, host = ''] = /^(?:[a-z+]+:\/\/)?(?:[^/]*@)?([^/:]+)[:/]/.exec(url.toLowerCase()) ?? [];
  return CI_BY_HOST.find(([pattern]) => pattern.test(host))?.[1];
}

function bare({ path }: GitUrl): string {
  return path.replace(/(\.git)?\/?$/, '');
}
