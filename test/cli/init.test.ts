import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { MAIN, REPO_URL } from '../support/repository.js';
import { PROJECT, readTree, workspace } from '../support/workspace.js';

const init = (space, ...more) => space.paddock('init', '--repo-url', REPO_URL, ...more);

describe('init', () => {
  test('makes a repository that passes check, and names the next steps', () => {
    const space = workspace();
    const { status, stdout, stderr } = init(space);
    expect([status, stderr]).toEqual([0, '']);
    expect(Object.keys(space.files('.')).filter((path) => !path.startsWith('dist/'))).toEqual([
      '.gitattributes',
      '.github/paddock-folders',
      '.github/workflows/paddock-retire.yml',
      '.github/workflows/paddock-review.yml',
      '.gitignore',
      'config/paddock.yaml',
      'scripts/paddock-push',
    ]);
    expect(statSync(space.path('scripts/paddock-push')).mode & 0o100).not.toBe(0);
    expect(stdout).toContain('kubectl apply -f dist/bootstrap.yaml');
    expect(space.paddock('check').status).toBe(0);

    for (const step of stdout.match(/(?<=^ {2}paddock )(caller|run) add .*/gm)) {
      expect(space.paddock(...step.split(' '))).toMatchObject({ status: 0 });
    }
    const [limits] = space.objects().find(({ kind }) => kind === 'LimitRange').spec.limits;
    expect([limits.defaultRequest['ephemeral-storage'], limits.default['ephemeral-storage']]).toEqual([
      '256Mi',
      '10Gi',
    ]);
  });

  test('points editors at the schemas of the installed package, from every new file', () => {
    const space = workspace();
    mkdirSync(space.path('node_modules'));
    symlinkSync(PROJECT, space.path('node_modules/cdk8s-paddock'));
    const { stdout } = init(space, '--config', 'eu/config', '--out', 'eu/dist');
    for (const step of stdout.match(/(?<=^ {2}paddock )(caller|run) add .*/gm)) space.paddock(...step.split(' '));

    const titles = Object.entries(space.files('eu/config')).map(([file, text]) => {
      const [, schema] = /^# yaml-language-server: \$schema=(.*)\n/.exec(text);
      return [file, JSON.parse(space.read(join('eu/config', file, '..', schema))).title];
    });
    expect(Object.fromEntries(titles)).toEqual({
      'callers/ana.yaml': 'Paddock caller',
      'paddock.yaml': 'Paddock installation',
      'runs/ana/hello.yaml': 'Paddock run',
    });
  });

  test("takes the repository's URL from git, and asks for one where git has none", () => {
    const space = workspace();
    const git = (...args) => execFileSync('git', args, { cwd: space.root });
    git('init', '-q');
    expect(space.paddock('init')).toMatchObject({ status: 2, stderr: expect.stringMatching(/^--repo-url is needed/) });

    git('remote', 'add', 'origin', 'https://ci:hunter2@git.example.com/gitops.git');
    const refused = space.paddock('init');
    expect([refused.status, JSON.stringify(refused).includes('hunter2')]).toEqual([2, false]);

    git('remote', 'set-url', 'origin', REPO_URL);
    expect(space.paddock('init').stdout).toContain(`the branch main of ${REPO_URL}`);
    expect(parse(space.read('config/paddock.yaml')).argocd.repoURL).toBe(REPO_URL);
  });

  test('leaves a repository that has schemas of its own working', () => {
    const old = {
      'config/paddock.yaml': `# yaml-language-server: $schema=schemas/paddock.json\n${MAIN}`,
      'config/schemas/paddock.json': '{}',
    };
    const space = workspace(old).synth();
    expect([init(space).status, space.paddock('check').status]).toEqual([0, 0]);
    expect(space.files('.')).toMatchObject(old);
  });

  test('writes the platform that it is given, and says so where it cannot', () => {
    const space = workspace();
    expect(init(space, '--platform', 'kind')).toMatchObject({ status: 2, stderr: expect.stringContaining('eks, gke') });
    expect(init(space, '--platform', 'openshift')).toMatchObject({ status: 0, stderr: '' });
    expect(init(space, '--platform', 'k3s').stderr).toContain('set platform: k3s there');
    expect(parse(space.read('config/paddock.yaml')).platform).toBe('openshift');
  });

  test('suggests only settings that work once their # is gone', () => {
    const space = workspace();
    init(space);
    const text = space.read('config/paddock.yaml').replace(/^( *)# (?= *[\w.]+:( |$))/gm, '$1');
    expect(parse(text)).toMatchObject({ networkPolicy: 'unenforced', profiles: { ci: {} }, pools: { default: {} } });
    space.write({ 'config/paddock.yaml': text, 'config/callers/ci.yaml': 'subject: ci\nprofiles: [ci]\n' });
    expect(space.paddock('synth')).toMatchObject({ status: 0, stderr: '' });
  });

  test('overwrites nothing, and adds the files and lines that are missing', () => {
    const mine = { '.gitignore': '/node_modules\n', 'config/paddock.yml': 'mine', 'scripts/paddock-push': 'mine' };
    const space = workspace({ ...mine, '.gitattributes': '*.png binary', '.github/workflows/other.yml': '' });
    symlinkSync(space.path('nowhere'), space.path('.github/workflows/paddock-retire.yml'));
    expect([init(space).status, init(space).status]).toEqual([0, 0]);
    expect(space.files('.')).toMatchObject(mine);
    expect(Object.keys(space.files('.')).join()).not.toMatch(/paddock\.yaml|dist|nowhere|retire/);
    expect(space.read('.github/workflows/paddock-review.yml')).toContain('paddock ci review');
    expect(space.read('.gitattributes')).toBe(
      '*.png binary\ndist/** text eol=lf linguist-generated\nscripts/paddock-push text eol=lf\n',
    );
  });

  test("leaves another config's output alone", () => {
    const space = workspace();
    init(space);
    const before = space.files('.');
    expect(init(space, '--config', 'second', '--name', 'second')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--out'),
    });
    expect(space.files('.')).toEqual(before);
  });

  test('gives Argo CD the path of the output from the top of the repository', () => {
    const space = workspace({ '.git/HEAD': '' });
    init(space, '--config', 'eu west/config', '--out', 'eu west/dist', '--revision', '1.20');
    const root = space
      .objects('eu west/dist')
      .find(({ kind, metadata }) => kind === 'Application' && metadata.name === 'paddock-root');
    expect(root.spec.source).toEqual({ repoURL: REPO_URL, path: 'eu west/dist/argocd', targetRevision: '1.20' });
    expect(space.read('.gitattributes')).toContain('"eu west/dist/**" text');
  });

  test.each(['prod', "it's$(x)"])('the push script pushes to the branch %s that Argo CD follows', (branch) => {
    const space = workspace();
    init(space, '--revision', branch);
    const [line] = /^branch=.*/m.exec(space.read('scripts/paddock-push'));
    expect(execFileSync('bash', ['-c', `${line}; printf %s "$branch"`], { encoding: 'utf8' })).toBe(branch);

    space.write({ 'scripts/paddock-push': null }).paddock('init');
    expect(space.read('scripts/paddock-push')).toContain(line);
  });

  test('lists the folders for the workflows, and --submit adds its files to a repository', () => {
    const space = workspace();
    init(space, '--config', './eu/config/', '--out', 'eu/dist');
    expect(space.read('.github/paddock-folders')).toMatch(/\neu\/config,eu\/dist\n$/);
    const { stdout } = init(space, '--config', 'us/config', '--out', 'us/dist', '--submit');
    expect(space.read('.github/paddock-folders')).toMatch(/\neu\/config,eu\/dist\nus\/config,us\/dist\n$/);
    expect(stdout.match(/(?<=added {3}.github\/).*/g)).toEqual([
      'paddock-submitters',
      'workflows/paddock-submit.yml',
      'workflows/paddock-merge.yml',
    ]);
  });

  test.each([
    ['not a url', /^--repo-url "not a url" is not valid/],
    ['https://ci:hunter2@git.example.com/gitops.git', /^--repo-url holds credentials(?!.*hunter2)/s],
  ])('refuses the URL %s and writes nothing', (url, message) => {
    const space = workspace();
    expect(space.paddock('init', '--repo-url', url)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    });
    expect(space.files('.')).toEqual({});
  });

  test('installs Paddock in every workflow as in the review workflow, whose steps are tested', () => {
    const [review, ...others] = ['review', 'retire', 'submit', 'merge'].map((name) => {
      const { jobs } = parse(readFileSync(join(PROJECT, `templates/github/paddock-${name}.yml`), 'utf8'));
      return Object.values(jobs)[0].steps.find((step) => step.name === 'Install Paddock').run;
    });
    expect(others).toEqual([review, review, review]);
  });
});

describe("init's CI system", () => {
  const ciFiles = (space) => Object.keys(space.files('.')).filter((path) => /^\.git(hub|lab)/.test(path));
  const systemOf = (space) => [...new Set(ciFiles(space).map((path) => path.slice(1, 7)))].join() || 'none';
  const GITLAB = ['.gitlab-ci.yml', '.gitlab/paddock-folders', '.gitlab/paddock-setup.yml', '.gitlab/paddock.yml'];

  test.each([
    ['https://gitlab.com/acme/gitops.git', 'gitlab'],
    ['git@gitlab.example.com:github/gitops.git', 'gitlab'],
    ['ssh://git@code-gitlab.example.com:2222/gitops.git', 'gitlab'],
    ['https://github.com/gitlab/gitops.git', 'github'],
    ['https://acme.ghe.com/acme/gitops.git', 'github'],
    ['https://bitbucket.org/acme/gitops.git', 'none'],
  ])('is guessed from %s', (url, system) => {
    const space = workspace();
    const { status, stdout, stderr } = space.paddock('init', '--repo-url', url);
    expect([status, stderr, systemOf(space), stdout.includes('names no CI system')]).toEqual([0, '', system, false]);
  });

  test('is GitHub where nothing tells, and init says so', () => {
    expect(init(workspace()).stdout).toMatch(/names no CI system[^]*--ci gitlab/);
  });

  test("is that of origin, and not that of Argo CD's mirror", () => {
    const space = workspace();
    execFileSync('git', ['init', '-q'], { cwd: space.root });
    execFileSync('git', ['remote', 'add', 'origin', 'https://ci:pw@GitLab.example.com/a.git'], { cwd: space.root });
    space.paddock('init', '--repo-url', 'https://github.com/acme/mirror.git');
    expect(systemOf(space)).toBe('gitlab');
  });

  test('is the one that --ci names, also when init runs again', () => {
    const space = workspace();
    space.paddock('init', '--repo-url', 'https://github.com/acme/gitops.git', '--ci', 'gitlab');
    expect(ciFiles(space)).toEqual(GITLAB);
    expect(space.write({ '.gitlab/paddock.yml': null }).paddock('init', '--submit')).toMatchObject({ stderr: '' });
    expect(ciFiles(space)).toEqual([...GITLAB, '.gitlab/paddock-submit.yml', '.gitlab/paddock-submitters'].sort());
    init(space, '--config', 'us/config', '--out', 'us/dist');
    expect(space.read('.gitlab/paddock-folders')).toMatch(/\nconfig,dist\nus\/config,us\/dist\n$/);
  });

  test('none leaves the push script, and cannot have --submit', () => {
    const space = workspace();
    expect(init(space, '--ci', 'none', '--submit')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/^--submit/),
    });
    expect(space.files('.')).toEqual({});
    init(space, '--ci', 'none');
    expect([ciFiles(space), 'scripts/paddock-push' in space.files('.')]).toEqual([[], true]);
  });

  test('is GitLab beside a .gitlab-ci.yml, which is kept, with a warning until it includes the jobs', () => {
    const mine = '# .gitlab/paddock.yml\nlint: { script: [make] }\n';
    const space = workspace({ '.gitlab-ci.yml': mine });
    expect(init(space)).toMatchObject({ status: 0, stderr: expect.stringContaining('- local: .gitlab/paddock.yml') });
    expect([ciFiles(space), space.read('.gitlab-ci.yml')]).toEqual([GITLAB, mine]);
    expect(init(space.write({ '.gitlab-ci.yml': `${mine}include: /.gitlab/paddock.yml\n` })).stderr).toBe('');
  });
});

describe('the JSON Schemas', () => {
  const ajv = new Ajv({ allowUnionTypes: true });
  const [paddock, caller, run, schedule] = ['paddock', 'caller', 'run', 'schedule'].map((name) =>
    ajv.compile(JSON.parse(readFileSync(join(PROJECT, `lib/schemas/${name}.json`), 'utf8'))),
  );
  const examples = ['config', 'test/fixtures/examples'].flatMap((folder) =>
    Object.entries(readTree(join(PROJECT, folder))),
  );

  test.each(examples.filter(([path]) => path.endsWith('.yaml')))('accept the example %s', (path, text) => {
    const validate = path.endsWith('paddock.yaml')
      ? paddock
      : path.includes('runs/')
        ? run
        : path.includes('schedules/')
          ? schedule
          : caller;
    validate(parse(text));
    expect(validate.errors).toBeNull();
  });

  test('let only a file that extends another leave keys out, or remove them', () => {
    const part = {
      argocd: { path: 'eu/dist' },
      networkPolicy: null,
      callers: { ana: null, bo: { maxRunningTasks: 1 } },
    };
    expect([paddock({ extends: '../base', ...part }), paddock(part)]).toEqual([true, false]);
  });

  test.each([
    [paddock, { extends: '../base', defaults: { qouta: {} } }, 'additionalProperties'],
    [schedule, { task: { image: 'busybox', cmds: ['ls'] } }, 'required'],
    [paddock, { argocd: { repoURL: REPO_URL }, defaults: { maxRuningTasks: 2 } }, 'additionalProperties'],
    [paddock, { argocd: { repoURL: REPO_URL }, callers: { ana: { subject: 'a', podSecurity: 'strict' } } }, 'enum'],
    [caller, { subject: 'ana', qouta: {} }, 'additionalProperties'],
    [caller, { issuer: 'https://login.example.com' }, 'required'],
    [run, { tasks: { main: { image: 'busybox', cmds: ['ls'], timout: '1h' } } }, 'additionalProperties'],
    [run, { tasks: { main: { image: 'busybox', cmds: 'ls' } } }, 'type'],
  ])('refuse mistake %#', (validate, value, keyword) => {
    validate(value);
    expect(validate.errors.map((error) => error.keyword)).toContain(keyword);
  });
});
