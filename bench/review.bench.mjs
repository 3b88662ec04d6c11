// Times `paddock verify`, `check` and `diff` as whole processes. SIZES=100,1000 chooses the numbers of callers.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PADDOCK = fileURLToPath(new URL('../lib/cli/main.js', import.meta.url));
const SIZES = (process.env.SIZES ?? '1000,10000').split(',').map(Number);
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const REPORT_USAGE = `data:text/javascript,import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

function write(root, path, value) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), JSON.stringify(value));
}

/** Each caller has a person with access and a run of its own. One in ten has an exception, an allow list and a claim of its own. */
function writeFleet(root, size, defaults = {}) {
  const callers = {};
  for (let index = 0; index < size; index++) {
    const name = `caller-${index}`;
    const isRich = index % 10 === 0;
    const allowedEgress = { own: { cidr: `10.${index >> 8}.${index & 255}.0/24`, ports: [443] } };
    const access = { owner: { user: `${name}@example.com`, role: 'debug' } };
    callers[name] = { subject: name, access, ...(isRich && { allowedEgress }) };
    const extras = isRich && { network: { allow: [`${name}.example.com`] }, keep: [{ path: '/cache' }] };
    write(root, `config/runs/${name}/build-${index}.json`, {
      tasks: { build: { image: 'busybox:1', cmds: ['true'], ...extras } },
    });
  }
  write(root, 'config/paddock.yaml', {
    argocd: { repoURL: 'https://git.example.com/gitops.git' },
    defaults: {
      issuer: 'https://login.example.com',
      quota: { 'requests.cpu': 2, 'requests.memory': '4Gi' },
      defaultResources: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '1Gi' } },
      ...defaults,
    },
    callers,
  });
}

function paddock(root, args) {
  const start = performance.now();
  const options = { cwd: root, encoding: 'utf8', maxBuffer: 1 << 28, stdio: ['ignore', 'pipe', 'inherit', 'pipe'] };
  const { status, output } = spawnSync(process.execPath, ['--import', REPORT_USAGE, PADDOCK, ...args], options);
  if (status !== 0) throw new Error(`paddock ${args.join(' ')} exited with ${status}`);
  return { seconds: (performance.now() - start) / 1000, stdout: output[1], ...JSON.parse(output[3]) };
}

function measure(root, size, title, args, isRight) {
  const runs = Array.from({ length: ROUNDS }, () => paddock(root, [...args, '--format', 'json']));
  const { seconds, stdout, userCPUTime, systemCPUTime, maxRSS } = runs.sort((a, b) => a.seconds - b.seconds)[
    ROUNDS >> 1
  ];
  if (!isRight(JSON.parse(stdout))) throw new Error(`${title} gave a wrong answer`);
  const cpu = (userCPUTime + systemCPUTime) / 1e6;
  console.log(`| ${size} | ${title} | ${seconds.toFixed(2)} | ${cpu.toFixed(2)} | ${Math.round(maxRSS / 1024)} |`);
}

console.log(`The median of ${ROUNDS} runs. The base of each diff is a git commit.\n`);
console.log('| callers | command | wall s | CPU s | peak MiB |\n| --- | --- | --- | --- | --- |');

/** Gives `act` a repository with this fleet committed. */
function withFleet(size, defaults, act) {
  const root = mkdtempSync(join(tmpdir(), 'paddock-bench-'));
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', '-c', 'gc.auto=0', ...args], {
      cwd: root,
    });
  try {
    writeFleet(root, size, defaults);
    paddock(root, ['synth']);
    git('init', '-q');
    git('add', 'dist');
    git('commit', '-q', '-m', 'Base');
    git('repack', '-adq');
    act(root);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

for (const size of SIZES) {
  withFleet(size, {}, (root) => {
    const namesEachRule = ({ ok, exceptions }) =>
      ok && exceptions.flatMap(({ callers }) => callers).length === size / 10;
    measure(root, size, 'verify', ['verify'], namesEachRule);
    measure(root, size, 'check', ['check'], namesEachRule);

    write(root, 'config/runs/caller-1/more.json', { tasks: { build: { image: 'busybox:1', cmds: ['true'] } } });
    paddock(root, ['synth']);
    measure(root, size, 'diff, one run added', ['diff', '--base', 'HEAD'], ({ changes }) => changes.length === 1);

    writeFleet(root, size, { allowedEgress: { db: { cidr: '192.168.7.0/24', ports: [5432] } }, maxRunningTasks: 3 });
    paddock(root, ['synth']);
    const widensAll = ({ changes: [first] }) => first.effect === 'widen' && first.callers.length === size;
    measure(root, size, 'diff, every caller changed', ['diff', '--base', 'HEAD'], widensAll);
    measure(root, size, 'the same with --no-config', ['diff', '--no-config', '--base', 'HEAD'], widensAll);
  });
}

/** With the caller's own entry, 1,000. Each has its own range and port. */
function exceptions(firstPort) {
  const entry = (index) => ({ cidr: `10.${1 + (index >> 7)}.${(index & 127) * 2}.0/24`, ports: [firstPort + index] });
  return { allowedEgress: Object.fromEntries(Array.from({ length: 999 }, (_, index) => [`e${index}`, entry(index)])) };
}

withFleet(1, exceptions(1000), (root) => {
  writeFleet(root, 1, exceptions(2000));
  paddock(root, ['synth']);
  const movesAll = ({ changes }) => changes.filter(({ effect }) => effect === 'widen').length === 999;
  measure(root, 1, 'diff, 1,000 allowedEgress entries', ['diff', '--no-config', '--base', 'HEAD'], movesAll);
});
