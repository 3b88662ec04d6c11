// Files as people really save them give the same output as clean ones, or a message that names the cause.
import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { configOf, load, problemsOf, render, runOf } from '../support/config.js';
import { workspace } from '../support/workspace.js';

const RUN = 'config/runs/ana/job.yaml';
const CLEAN = `tasks:
  a:
    image: busybox:1
    timeout: 5400s
    cmds:
      - |
        echo é
        date
  b:
    image: busybox:1
    timeout: 5400s
    cmds: [date]
`;
const utf16 = (text) => Buffer.from(text, 'utf16le');
const base = configOf({ main: { networkPolicy: 'enforced' }, ana: { maxTaskDuration: '7d' } });
const outputOf = async (files) => (await render({ ...base, ...files })).texts;
const JSON_FORM = {
  tasks: {
    a: { image: 'busybox:1', timeout: '5400s', cmds: ['echo é\ndate\n'] },
    b: { image: 'busybox:1', timeout: '5400s', cmds: ['date'] },
  },
};

test.each([
  ['CRLF', { [RUN]: CLEAN.replaceAll('\n', '\r\n') }],
  ['a byte-order mark', { [RUN]: `\ufeff${CLEAN}` }],
  ['UTF-16 from PowerShell', { [RUN]: utf16(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`) }],
  ['big-endian UTF-16', { [RUN]: utf16(`\ufeff${CLEAN}`).swap16() }],
  ['a replacement character in a comment', { [RUN]: `# caf\ufffd\n${CLEAN}` }],
  ['document markers', { [RUN]: `%YAML 1.1\n---\n${CLEAN}...\n---\n# nothing\n` }],
  [
    'anchors and merge keys',
    { [RUN]: CLEAN.replace('  a:', '  a: &a').replace(/ {2}b:[^]*/, '  b:\n    cmds: [date]\n    <<: *a\n') },
  ],
  ['tabs after keys', { [RUN]: CLEAN.replaceAll(': ', ':\t') }],
  ['the ending .yml', { 'config/runs/ana/job.yml': CLEAN }],
  ['JSON with tabs', { 'config/runs/ana/job.json': JSON.stringify(JSON_FORM, null, '\t') }],
  [
    "editors' leftovers",
    {
      [RUN]: CLEAN,
      ...Object.fromEntries(
        [
          'job.yaml~',
          '.job.yaml.swp',
          '#job.yaml#',
          '.#job.yaml',
          '._job.yaml',
          'job.yaml.orig',
          'job_BASE_12.yaml',
          'README.md',
        ].map((name) => [`config/runs/ana/${name}`, 'not: [yaml']),
      ),
    },
  ],
])('%s changes nothing', async (_form, files) => {
  expect(await outputOf(files)).toEqual(await outputOf({ [RUN]: CLEAN }));
});

test.each([
  ['empty keys', { [RUN]: `${CLEAN}    env:\n    needs:\n    services:\n    keep:\n    resources:\n      limits:\n` }],
  ['90m', { [RUN]: CLEAN.replaceAll('5400s', '90m') }],
  ['1h30m', { [RUN]: CLEAN.replaceAll('5400s', '1h30m') }],
])("%s changes only the digest of the run's file", async (_form, files) => {
  const withoutDigest = async (own) =>
    JSON.stringify(await outputOf(own)).replaceAll(load({ ...base, ...own }).runs[0].definition, '');
  expect(await withoutDigest(files)).toEqual(await withoutDigest({ [RUN]: CLEAN }));
});

test.each([
  ['a tab as indentation', 'tasks:\n\ta: 1\n', ':2:1 a tab indents this line'],
  ['an empty file', '', ':1:1 tasks: is missing'],
  ['two documents', `${CLEAN}---\n${CLEAN}`, ':13:1 a second document starts here'],
  ['a key written twice', `${CLEAN}    image: other\n`, ':13:5 "image" is also at config/runs/ana/job.yaml:10:5'],
  ['Latin-1', Buffer.from(CLEAN, 'latin1'), ':7:1 this is not UTF-8'],
  ['UTF-16 with no mark', utf16(CLEAN), ':1:1 this is not UTF-8, nor UTF-16 with a byte-order mark'],
  ['UTF-16 with no mark, in ASCII', utf16('tasks: {}').swap16(), ':1:1 this is not UTF-8'],
  [
    'a shell line that starts with !',
    CLEAN.replace('[date]', '\n      - ! grep x file'),
    'reads the leading "!" as a tag',
  ],
  ['a wildcard without quotes', `${CLEAN}    network: {allow: [*.example.com]}\n`, 'quote text that starts with *'],
  ['a time without a zone', `${CLEAN}startBy: 2030-01-31 12:00\n`, 'has no time zone; for UTC write 2030-01-31 12:00Z'],
  ['a day without a time', `${CLEAN}startBy: 2030-01-31\n`, 'for UTC write 2030-01-31T00:00:00Z'],
  ['a key of Kubernetes', `${CLEAN}    command: [make]\n`, 'tasks.b.command: unknown key; did you mean cmds?'],
  ['a misspelt key', CLEAN.replace('timeout', 'timeuot'), 'tasks.a.timeuot: unknown key; did you mean timeout?'],
  ['null as a variable', `${CLEAN}    env: {X: null}\n`, 'write "null" in quotes'],
  ['a merge conflict', `<<<<<<< HEAD\n${CLEAN}=======\n>>>>>>> other\n`, ':1:1 a merge has left its markers'],
  ['a tab among spaces', CLEAN.replace('    timeout', '\t\ttimeout'), ':4:1 a tab indents this line'],
  ['a no-break space', CLEAN.replace('image: ', 'image:\u00a0'), ':3:11 this is a no-break space'],
  ['a Markdown fence', `\`\`\`yaml\n${CLEAN}\`\`\`\n`, ':1:1 this line of backticks is Markdown'],
  ['a comma inside braces', `${CLEAN}    env: {HOSTS: a.com,b.com}\n`, '"b.com" has no value'],
  [
    'an item indented too far',
    'tasks:\n  a:\n    image: x\n    cmds:\n      - date\n       - npm test\n',
    ':5:9 YAML joins the next item',
  ],
  ['a merge of text', `${CLEAN}    <<: other\n`, ':13:5 << merges maps only'],
  ['a mistake that is merged in', `${CLEAN}    <<: {pool: [x]}\n`, ':13:10 tasks.b.pool: is a list'],
  [
    'text that starts with @',
    `${CLEAN}volumeScope: @hourly\n`,
    ':13:14 YAML does not allow unquoted text to start with @',
  ],
  ['an open bracket', CLEAN.replace('[date]', '[date'), 'this is not valid YAML'],
])('%s is refused by its name', (_form, text, message) => {
  expect(problemsOf({ ...base, [RUN]: text })[0]).toContain(message);
});

test.each([
  ['config/runs/job.yaml', 'move it to runs/<caller>/<id>.yaml'],
  ['config/callers/ana.json', 'has the same name'],
  ['config/callers/team/bob.yaml', 'a folder here is not read'],
  ['config/callers/bob.yaml.txt', 'end its name in .yaml'],
  ['config/callers/bob', 'end its name in .yaml'],
  ['config/callers/bob,yaml', 'end its name in .yaml'],
  ['config/runs/bob.old/job.yaml', 'no caller is named bob.old'],
  ['config/defaults.yaml', 'move it under defaults in paddock.yaml'],
  ['config/caller/bob.yaml', 'did you mean callers?'],
  ['config/schedule/ana/nightly.yaml', 'did you mean schedules?'],
  ['config/schedules.yaml', 'move each schedule to schedules/<caller>/<name>.yaml'],
  ['config/cronjobs/ana/nightly.yaml', 'move each schedule to schedules/<caller>/<name>.yaml'],
  ['config/profiles/ci.yaml', 'move it under profiles in paddock.yaml'],
  ['config/pools.json', 'move it under pools in paddock.yaml'],
  ['config/extra/deep/bob.json', 'it holds extra/deep/bob.json; only paddock.yaml, callers/, runs/ and schedules/'],
  ['config/schemas/bob.yaml', 'it holds schemas/bob.yaml'],
  ['config/bob.yml', 'this file would not be read; only paddock.yaml'],
])('%s is not passed over in silence', (file, message) => {
  expect(problemsOf({ ...base, [file]: { subject: 'bob' } })[0]).toContain(message);
});

test.each(['108234567890123456789', '00417', '1e3', '0x1F', 'off', '2030-01-31'])(
  'the subject %s is kept as typed',
  (subject) => {
    expect(load(configOf({ ana: `subject: ${subject}\n` })).callers[0].subject).toBe(subject);
  },
);

test('variables are kept as typed', () => {
  const run =
    'tasks:\n  a:\n    image: x\n    cmds: [true]\n    env:\n      A: 1.20\n      B: 007\n      C: off\n      D:\n';
  const [task] = load(configOf({ runs: { job: run } })).runs[0].tasks;
  expect([task.env, task.steps[0].run]).toEqual([{ A: '1.20', B: '007', C: 'off', D: '' }, 'true']);
});

test("a map's own keys come before those that it merges, and win over them", () => {
  const services =
    '    services:\n      <<: {db: {image: a}, cache: {image: b}}\n      web: {image: c}\n      db: {image: d}\n';
  const [, task] = load({ ...base, [RUN]: CLEAN + services }).runs[0].tasks;
  expect(task.services.map(({ name, image }) => `${name} ${image}`)).toEqual(['web c', 'db d', 'cache b']);
});

test('notes, hidden files, other configs and outputs may lie beside paddock.yaml', () => {
  const beside = {
    'config/docs/README.md': '',
    'config/.drafts/job.yaml': {},
    'config/package.json': '{}',
    'config/node_modules/a/package.json': '{}',
    'config/schemas/run.json': '{}',
    'config/eu/config/paddock.yaml': { extends: '../..' },
    'config/eu/config/runs/ana/job.yaml': {},
    'config/eu/dist/argocd/runs.yaml': '# Generated by Paddock\n',
  };
  expect(load({ ...base, ...beside }).warnings).toEqual([]);
});

test('a time means the same in any zone', () => {
  const startBy = (text) => load(configOf({ runs: { job: runOf({}, { startBy: text }) } })).runs[0].startBy;
  expect([startBy('1970-01-02T00:00:00Z'), startBy('1970-01-02 01:00:00 +01:00')]).toEqual([86_400, 86_400]);
});

test.each([
  'quota',
  'deniedEgress',
  'extraDeniedEgress',
  'allowedEgress',
  'access',
  'defaultResources',
  'allowedPools',
])('an empty %s leaves what is inherited', async (key) => {
  const defaults = {
    quota: { pods: 1 },
    deniedEgress: ['169.254.0.0/16', '192.0.2.0/24'],
    extraDeniedEgress: ['198.51.100.0/24'],
    defaultResources: { limits: { cpu: 1 } },
    allowedPools: [],
  };
  const callerOf = (text) => ({
    ...load(configOf({ main: { defaults }, ana: `subject: x\n${text}` })).callers[0],
    file: '',
  });
  expect(callerOf(`${key}:\n`)).toEqual(callerOf(''));
});

test.each([
  'dns:',
  'maxNetwork:',
  'maxNetwork: {allow: }',
  'podSecurity:',
  'quota: {pods: }',
  'allowedEgress: {db: {cidr: 10.0.0.0/24, ports: }}',
  'allowedEgress: {db: {cidr: 10.0.0.0/24, ports: []}}',
  'allowedEgress: {db: {cidr: }}',
  'allowedIngress: {m: {namespace: m, podLabels: }}',
  'allowedIngress: {m: {namespace: m, podLabels: {}}}',
  'allowedIngress: {m: {namespace: }}',
])('"%s" is refused, since leaving it out would widen', (line) => {
  expect(problemsOf(configOf({ ana: `subject: x\n${line}\n` }))).toEqual([expect.stringContaining('is empty')]);
});

test.each(['config/runs', 'config/runs/ana'])('a broken link at %s does not take runs out of git', (link) => {
  const folder = workspace(configOf());
  mkdirSync(folder.path(link, '..'), { recursive: true });
  symlinkSync('moved', folder.path(link));
  expect(folder.paddock('synth')).toMatchObject({
    status: 2,
    stderr: `${link}:1:1 this link leads nowhere; repair it, or remove it\n`,
  });
});
