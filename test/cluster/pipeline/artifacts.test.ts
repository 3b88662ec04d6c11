// Uploads to a real store: by the example in config/, from its push on, and by a caller beside it whose credential may only write.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { paddock } from '../../support/command.js';
import { podOf } from '../../support/config.js';
import { PROJECT, readTree, workspace } from '../../support/workspace.js';
import { kubectl } from '../support/kubectl.js';
import {
  GIT_TOKEN,
  PipelineInstallation,
  Repository,
  S3_KEY,
  stored,
  visible,
  WRITE_ONLY_KEY,
} from '../support/pipeline.js';
import { task } from '../support/probes.js';

const PREFIX = randomUUID();
const STORE = { url: `s3://artifacts/${PREFIX}`, endpoint: 'http://public.test:8333', secret: 'store' };
const installation = new PipelineInstallation('uploads');
const shop = installation.namespaceOf(
  'repo:acme/shop:ref:refs/heads/main',
  'https://token.actions.githubusercontent.com',
);
const writer = installation.namespaceOf('writer');
const source = new Repository('example/shop.git');

const IN_THE_LAB = {
  'git.example.com/acme': 'public.test/example',
  'git.example.com': 'public.test',
  'https://s3.example.com': STORE.endpoint,
  's3.example.com': "'public.test:8333'",
  's3://acme-artifacts': STORE.url,
  'redis:7': 'redis:1',
};
const inTheLab = (text) => Object.entries(IN_THE_LAB).reduce((sofar, pair) => sofar.replaceAll(...pair), text);

const SHOP = {
  'package.json': JSON.stringify({ name: 'shop', scripts: { test: 'node test.js' } }),
  'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages: { '': { name: 'shop' } } }),
  '.npmrc': 'audit=false\nfund=false\nupdate-notifier=false\n',
  'test.js': `const { hostname, port } = new URL(process.env.REDIS_URL);
    const socket = require('net').connect(port, hostname).end('PING\\r\\n');
    socket.on('data', (answer) => require('fs').writeFileSync('junit.xml', answer));`,
};

const MAKE_FILES = String.raw`mkdir -p dist pages deep
touch junit.xml deep/junit.xml 'pages/[id].html' pages/i.html dist/app.js dist/app.js.map dist/.env 'dist/é／b' "$(printf 'dist/a\tb')"
ln -s /proc/self/environ dist/link`;
const uploading = (artifacts, cmds = 'touch a') => task(cmds, { artifacts });

beforeAll(async () => {
  source.commit(SHOP);
  kubectl(['label', 'nodes', '--all', '--overwrite', 'example.com/pool=work']);
  // The other callers' runs need the internet and a sandbox.
  const files = Object.entries(readTree(join(PROJECT, 'config'))).filter(([path]) => path.includes('shop-ci'));
  const { argocd: _argocd, ...settings } = parse(inTheLab(readTree(join(PROJECT, 'config'))['paddock.yaml']));
  installation.configure(settings).push({
    ...Object.fromEntries(files.map(([path, text]) => [`config/${path}`, inTheLab(text)])),
    'config/callers/writer.yaml': { subject: 'writer', artifactStore: { ...STORE, region: 'eu-west-1' } },
    'config/runs/writer/paths.yaml': {
      tasks: {
        all: uploading({ paths: ['!**/.env', '**/junit.xml', 'pages/[id].html', 'dist/', '!dist/*.map'] }, MAKE_FILES),
        optional: uploading({ paths: ['gone', 'a'], optional: true }),
      },
    },
    'config/runs/writer/missing.yaml': { tasks: { go: uploading({ paths: ['gone', 'a'] }) } },
    'config/runs/writer/failed.yaml': {
      tasks: { go: uploading({ paths: ['gone', 'a'], when: 'always' }, 'touch a; exit 3') },
    },
  });
  installation.bootstrap();
  await installation.addSecrets(shop, { 'shop-git': GIT_TOKEN, 'artifact-store': S3_KEY });
  await installation.addSecrets(writer, { store: WRITE_ONLY_KEY });
});

afterAll(() => {
  installation.remove();
  source.remove();
  kubectl(['label', 'nodes', '--all', 'example.com/pool-']);
});

const namesIn = (folder) => Object.keys(stored(`${PREFIX}/${writer}/${folder}`));

// The lab's store takes any region and any signature, so this reads what rclone sends with the flags of a Job.
test("an upload is one PUT, signed for the region and without what Google's store refuses", async () => {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ method: request.method, url: request.url, signature: request.headers.authorization });
    request.resume().on('end', () => response.end());
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const artifactStore = { url: 's3://builds', endpoint: 'https://storage.googleapis.com', region: 'europe-west3' };
  const { spec } = await podOf({ artifacts: { paths: ['a'] } }, { ana: { artifactStore } });
  const flags = spec.initContainers
    .at(-1)
    .args.filter((word) => /^--(s3|no)-/.test(word))
    .map((flag) => flag.replace(artifactStore.endpoint, `http://127.0.0.1:${server.address().port}`));
  const copy = ['rclone', 'copy', workspace({ a: 'text' }).root, ':s3:builds/run/', ...flags];
  await promisify(execFile)(join(PROJECT, 'test/lab/lab'), copy);

  expect(requests).toEqual([
    { method: 'PUT', url: '/builds/run/a', signature: expect.stringContaining('/europe-west3/s3/') },
  ]);
  expect(requests[0].signature).not.toContain('accept-encoding');
});

test('exactly the files that the paths name go up, and a link is logged', async () => {
  const ended = await installation.ended(writer, 'paths', 'all');
  expect(ended.succeeded, visible(ended)).toBe(true);
  expect(namesIn('paths/all')).toEqual([
    'deep/junit.xml',
    'dist/a\tb',
    'dist/app.js',
    'dist/é／b',
    'junit.xml',
    'pages/[id].html',
  ]);
  expect(ended.logs.artifacts).toContain('passed over the link dist/link');
});

test('an optional path may match nothing', async () => {
  const { succeeded } = await installation.ended(writer, 'paths', 'optional');
  expect([succeeded, namesIn('paths/optional')]).toEqual([true, ['a']]);
});

test.each([
  ['missing', 'a path of its artifacts matches no file'],
  ['failed', 'step 1 exited with code 3'],
])('where a path matches nothing, the rest goes up, and wait names the first cause: %s', async (run, cause) => {
  const { logs } = await installation.ended(writer, run, 'go');
  const { status, stdout, stderr } = await paddock(installation, ['wait', `writer/${run}`]);
  expect([status, namesIn(`${run}/go`)]).toEqual([1, ['a']]);
  expect(logs.artifacts).toContain('no file matches gone');
  expect(stdout + stderr).toContain(cause);
  expect(stdout + stderr).toContain(`${STORE.url}/${writer}/${run}/go/`);
});

test('the example in config/ checks out, installs, tests against its service and uploads its report', async () => {
  for (const name of ['install', 'test']) {
    const ended = await installation.ended(shop, 'build-1842', name);
    expect(ended.succeeded, visible(ended)).toBe(true);
  }
  expect(stored(`${PREFIX}/${shop}/build-1842`)).toEqual({ 'test/junit.xml': '+PONG\r\n' });
});
