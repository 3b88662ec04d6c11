// A repository to commit in, which pushes to the folder that the lab's git server serves.
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Workspace } from './workspace.js';

/** Outside public/ it needs the server's token or its deploy key. */
export class ServedRepository extends Workspace {
  readonly url;

  constructor(
    folder,
    server,
    readonly name,
    ...initOptions
  ) {
    super();
    const remote = join(folder, name);
    this.url = `${server}/${name}`;
    rmSync(remote, { recursive: true, force: true });
    this.git('init', '-q', '--bare', '--initial-branch', 'main', ...initOptions, remote);
    this.git('init', '-q', '--initial-branch', 'main', ...initOptions);
    this.git('remote', 'add', 'origin', `file://${remote}`);
  }

  git(...args) {
    const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    return execFileSync('git', [...author, ...args], { cwd: this.root, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  /** Commits and pushes, and gives the commit's id. Files that start with #! can be run. */
  commit(files) {
    this.write(files);
    for (const [name, text] of Object.entries(files)) if (text?.startsWith('#!')) chmodSync(this.path(name), 0o755);
    this.git('add', '-A');
    this.git('commit', '-q', '-m', 'Change');
    this.git('push', '-q', '--tags', 'origin', 'HEAD');
    return this.git('rev-parse', 'HEAD');
  }

  trackInLfs(pattern) {
    this.git('lfs', 'install', '--local');
    this.git('lfs', 'track', pattern);
    return this;
  }

  addSubmodule(path, url, commit) {
    mkdirSync(this.path(path), { recursive: true });
    this.git('update-index', '--add', '--cacheinfo', `160000,${commit},${path}`);
    this.git('config', '-f', '.gitmodules', `submodule.${path}.path`, path);
    this.git('config', '-f', '.gitmodules', `submodule.${path}.url`, url);
    return this;
  }
}
