import { expect, test } from 'vitest';
import { diff } from '../../src/review/diff/diff.js';
import { plain } from '../../src/review/phrase.js';
import { fileOf } from '../review/support/manifests.js';
import { verifiedOutput } from '../review/support/rendered.js';
import { configOf, problemsOf, render } from '../support/config.js';

const FILE = 'platform/alerts.yaml';
const withAlerts = (alerts, more = {}) => render(configOf({ main: { alerts, ...more } }));

test('alerts adds one file, which is the same for any callers, and has the labels', async () => {
  const alerts = { labels: { release: 'monitoring' } };
  const [without, one] = [await withAlerts(undefined), await withAlerts(alerts)];
  const two = await withAlerts(alerts, { callers: { bo: { subject: 'bo' } } });
  expect(one.texts).toEqual({ ...without.texts, [FILE]: two.texts[FILE] });
  expect(one.find('PrometheusRule').metadata).toMatchObject({ namespace: 'paddock-system', labels: alerts.labels });
});

test('the key with nothing after it asks for alerts too', async () => {
  const files = configOf();
  const main = `argocd: { repoURL: 'https://git.example.com/a.git' }\ndefaults: { issuer: 'https://a.test' }\nalerts:\n`;
  expect((await render({ ...files, 'config/paddock.yaml': main })).texts).toHaveProperty([FILE]);
});

test.each([
  [{ runbook: 'https://a.test/{{query}}' }, /alerts\.runbook: .*without braces/],
  [{ runbook: 'https://ci:hunter2@a.test/page' }, /^(?!.*hunter2).*alerts\.runbook: /],
  [{ labels: { 'paddock.dev/managed': 'no' } }, /alerts\.labels.*reserved/],
])('%j is refused', (alerts, problem) => {
  expect(problemsOf(configOf({ main: { alerts } }))).toEqual([expect.stringMatching(problem)]);
});

test('verify takes the rule for one of its own, unless it could hold up the platform', async () => {
  const rendered = await withAlerts({});
  expect(verifiedOutput(rendered)).toEqual(verifiedOutput(await withAlerts(undefined)));
  const { broken } = verifiedOutput(rendered, ({ kind, metadata }) => {
    if (kind === 'PrometheusRule') delete metadata.annotations;
  });
  expect(broken).toMatchObject([{ witness: expect.stringContaining('lacks SkipDryRunOnMissingResource=true') }]);
});

test("diff does not interpret rules other than Paddock's", async () => {
  const { texts } = await withAlerts({});
  const side = (files) => ({ folder: 'dist', tree: Object.entries(files).map(([path, text]) => fileOf(path, text)) });
  const edited = { ...texts, [FILE]: texts[FILE].replace('for: 30m', 'for: 30d') };
  expect(diff(side(texts), side(edited)).map(({ effect, text }) => `${effect} ${plain(text)}`)).toEqual([
    expect.stringMatching(/^widen .*PrometheusRule paddock-alerts changes/),
  ]);
});
