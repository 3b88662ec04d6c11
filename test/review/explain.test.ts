import { expect, test } from 'vitest';
import { explain } from '../../src/review/explain.js';
import { readOutput } from '../../src/manifests/output.js';
import { own } from './support/hand-edits.js';
import { usualTree } from './support/lasting.js';
import { ANA, installation, task } from './support/repository.js';
import { sideOf } from './support/review.js';

let output;
function ask(line) {
  const direct = { tasks: { get: task({ network: { allow: ['10.2.0.9:5432', '10.3.0.9:5432'] } }) } };
  const prepare = (repo) =>
    repo
      .write({ 'config/runs/ana/direct.yaml': direct })
      .setCaller('ana', { allowedEgress: { db: { cidr: '10.2.0.0/24', ports: [5432] } } });
  output ??= readOutput(sideOf(prepare(installation())).tree, 'dist');
  const [source, destination, port, pod] = line.split(' ');
  const { allowed, reasons } = explain(output, { source, destination, port, pod });
  return `${allowed}: ${reasons.map(({ text, rule, setting }) => [text, rule, setting].filter(Boolean).join(' | ')).join('; ')}`;
}

test.each([
  ['ana 203.0.113.10 443', /^true: .* acme-egress egress\[2\]/],
  ['ana [2001:db8::1] 9/sctp', /^false: .*family is closed \| ipFamilies$/],
  ['ana 203.0.113.10 9/sctp', /^true/],
  ['ana 10.2.0.9 5432', /^true: .* acme-egress egress\[3\] \| allowedEgress.db$/],
  ['ana 10.2.0.9 5432 proxy', /^true/],
  ['ana 10.2.0.9 5432/udp', /^false: .*only on TCP 5432/],
  ['bob 10.2.0.9 5432', /^false/],
  ['ana 169.254.169.254 80', /^false: .*leaves out \| acme-egress egress\[2\] \| deniedEgress/],
  ['ana 203.0.113.10 443 limited', /^false: .*acme-fail-closed.*no allow list/],
  ['bob/hello/greet 203.0.113.10 443', /^true/],
  ['ana/build/test registry.example.com 443', /^false: the pod has no allow list/],
  ['ana/build/fetch 203.0.113.10 443', /^false: .*not on the allow list/],
  ['ana/build/fetch Registry.Example.com. 80', /^true: the allow list has registry.example.com:80/],
  ['ana/build/fetch a.b.cdn.example.com 443', /^true: the allow list has \*.cdn.example.com:443/],
  ['ana/build/fetch cdn.example.com 443', /^false/],
  ['ana/build/fetch registry.example.com 443/udp', /^false: a proxy carries TCP only/],
  ['ana/build/fetch docs.example.com 8443', /^false/],
  ['ana/direct/get 10.2.0.9 5432', /^true: .*allowedEgress.db/],
  ['ana/direct/get 10.3.0.9 5432', /^false: .*refuses this denied address/],
])('%s', (question, answer) => {
  expect(ask(question)).toMatch(answer);
});

test.each([
  ['an 10.0.0.1 80', '"an" is no caller'],
  ['ana/build 10.0.0.1 80', 'write ana/build/fetch or ana/build/test'],
  ['ana/build/fetch 10.0.0.1 80 open', 'is for a caller'],
  ['ana example.com 80', 'is no IP address'],
  ['ana/build/fetch 010.0.0.1 80', 'is no IP address'],
  ['ana 10.0.0.1 65536', 'is no port'],
  ['ana 10.0.0.1 80/icmp', 'is no port'],
])('%s is bad input', (question, message) => {
  expect(() => ask(question)).toThrow(message);
});

test('the command names the file and the rule, and says so where no policy applies', () => {
  const repo = installation();
  expect(repo.paddock('explain', 'ana', '10.0.0.1', '80')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(
      `^denied: an open pod of ana may not reach 10.0.0.1 on TCP 80\n.*\n +dist/callers/${ANA}/network-policies.yaml:\\d+, acme-egress\n`,
    ),
  });
  own('NetworkPolicy', 'acme-egress', () => 'remove')(repo);
  expect(
    JSON.parse(repo.paddock('explain', 'ana', '10.0.0.1', '80', '--pod', 'proxy', '--format', 'json').stdout),
  ).toMatchObject({
    allowed: true,
    reasons: [{ text: 'no egress policy selects the pod' }],
  });
});

test.each([
  ['ana/build/go db 5432', /^true: the task .* uses-db egress\[0\]; .* service-db ingress\[0\]$/],
  ['ana/build/go db 22', /^false: .*but only on TCP 5432/],
  ['ana/build/go cache 80', /^false: .*needs the service in its uses/],
  ['ana/lint/go db 5432', /^false/],
  ['ana db 5432', /^false: .*an egress rule allows it.*no ingress rule of the service/],
  ['ana/nightly db 5432', /^true: the schedule ana\/nightly/],
  ['ana/nightly git.example.com 443', /^true: .*through its proxy/],
  ['ana/cache registry.example.com 443', /^true: the service ana\/cache/],
  ['ana/service-db 203.0.113.10 443', /^false: the service/],
  ['ana/cache db 5432', /^false/],
])('with services and a schedule, %s', (line, answer) => {
  const [source, destination, port] = line.split(' ');
  const { allowed, summary, reasons } = explain(readOutput(usualTree(), 'dist'), { source, destination, port });
  expect(`${allowed}: ${summary}; ${reasons.map(({ text, rule }) => `${text} | ${rule}`).join('; ')}`).toMatch(answer);
});
