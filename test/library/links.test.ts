import { App, Chart } from 'cdk8s';
import { expect, test } from 'vitest';
import { CallerNamespace, Paddock } from '../../src/index.js';
import { ARGOCD, ISSUER, render } from '../support/config.js';
import { link, namespaceOf, teams } from '../support/links.js';

const isLink = ({ metadata }) => metadata.name.includes('-links-');
const withSubjects = (callers) => Object.entries(callers).map(([name, own]) => [name, { subject: name, ...own }]);

/** A chart for each caller, in this order. */
function appOf(callers) {
  const app = new App();
  for (const [name, props] of withSubjects(callers))
    new CallerNamespace(new Chart(app, name), name, { issuer: ISSUER, ...props });
  return app;
}

test('two CallerNamespaces of one App make the link that synth makes, whichever comes first', async () => {
  const { payments, search } = link({ podLabels: { app: 'web' } });
  const wanted = (await render(teams({ payments, search }))).objects.filter(isLink);
  expect(wanted).toHaveLength(2);
  for (const callers of [
    { payments, search },
    { search, payments },
  ]) {
    const made = appOf(callers).charts.flatMap((chart) => chart.toJson());
    expect(made.filter(isLink)).toEqual(expect.arrayContaining(wanted));
  }
});

test.each([
  [{ ...link(), search: {} }, /allowedIngress.search.caller: this is half a link; .* search in search\/search/],
  [{ payments: link().payments }, /no caller is named search/],
  [link({ ports: [1] }, {}), /lacks 1 for payments/],
  [{ ...link(), twin: { callerName: 'search', ...link().search } }, /several callers are named search/],
  [{ search: { allowedEgress: { x: { namespace: namespaceOf('mail') } } }, mail: {} }, /write caller: mail/],
  [{ ...link(), search: { ...link().search, installation: { name: 'other' } } }, /no caller is named search/],
])('an App with %j is not synthesized', (callers, message) => {
  expect(() => appOf(callers).synthYaml()).toThrow(message);
});

test('a label of a link that cdk8s would write as a number is refused', () => {
  expect(() => appOf(link({ podLabels: { app: '0o17' } }))).toThrow('has the text 0o17');
});

test('the Paddock construct makes links, and refuses half of one', () => {
  const paddockOf = (callers) =>
    new Paddock(new App(), 'paddock', {
      argocd: ARGOCD,
      defaults: { issuer: ISSUER },
      callers: Object.fromEntries(withSubjects(callers)),
    });
  expect(paddockOf(link()).caller('search').toJson().filter(isLink)).toHaveLength(1);
  expect(() => paddockOf({ ...link(), search: {} })).toThrow('this is half a link');
});
