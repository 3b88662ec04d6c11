// Argo CD does not apply a kind that it is told to ignore, and only warns of it.
import { load } from 'js-yaml';
import * as z from 'zod';
import { IN_CLUSTER } from '../../core/argocd-names.js';
import { ALL_FOLDERS, FOLDERS, kindsIn } from '../../core/folders.js';
import { groupOf, LOCAL_QUEUES, type TypeMeta } from '../../core/kinds.js';
import { matchesPattern } from '../../core/patterns.js';
import type { TextMap } from '../../core/text.js';
import { mainSettings } from './argocd.js';
import { type Observation, Unchecked } from './check.js';
import type { Facts } from './facts.js';

const [EXCLUSIONS, INCLUSIONS] = ['resource.exclusions', 'resource.inclusions'];

const patterns = z.array(z.string()).nullish();
const ruleList = z.array(z.object({ apiGroups: patterns, kinds: patterns, clusters: patterns })).nullish();
type Rule = NonNullable<z.output<typeof ruleList>>[number];

function rulesOf(settings: TextMap, key: string): Rule[] {
  try {
    return ruleList.parse(load(settings[key] ?? '')) ?? [];
  } catch {
    throw new Unchecked(`${key} in argocd-cm is no list of rules`);
  }
}

function fits(globs: readonly string[] | null | undefined, text: string): boolean {
  return !globs?.length || globs.some((glob) => matchesPattern(glob, text));
}

const covers = (rule: Rule, kind: TypeMeta): boolean =>
  fits(rule.apiGroups, groupOf(kind)) && fits(rule.kinds, kind.kind);

export async function checkExclusions(facts: Facts): Promise<Observation> {
  const settings = await mainSettings(facts);
  const [exclusions, inclusions] = [rulesOf(settings, EXCLUSIONS), rulesOf(settings, INCLUSIONS)];
  const { destination, inCluster } = facts.installation.argocd;
  // Rules name clusters by URL, which for a named destination stands in a Secret. Only `*` matches the empty text.
  const target = 'server' in destination ? destination.server : inCluster ? IN_CLUSTER.server : '';
  const own = facts.callers.flatMap(({ objects, queue }) => [...objects, ...(queue ? [LOCAL_QUEUES] : [])]);
  const written = ALL_FOLDERS.flatMap((folder) =>
    (folder.onDemand ? own : kindsIn(folder)).map((kind) => ({
      kind,
      server: folder === FOLDERS.argocd ? IN_CLUSTER.server : target,
    })),
  );

  const findings = [EXCLUSIONS, INCLUSIONS].flatMap((setting) => {
    const ignored = written.filter(({ kind, server }) => {
      const rules = (setting === EXCLUSIONS ? exclusions : inclusions).filter(({ clusters }) => fits(clusters, server));
      const isCovered = rules.some((rule) => covers(rule, kind));
      return setting === EXCLUSIONS ? isCovered : rules.length > 0 && !isCovered;
    });
    const kinds = [...new Set(ignored.map(({ kind }) => kind.kind))].join(', ');
    const mend = `${setting === EXCLUSIONS ? 'take that out of' : 'add that to'} ${setting} in argocd-cm`;
    return kinds ? [{ problem: `Argo CD would not apply any ${kinds}`, setting, mend }] : [];
  });
  if (findings.length === 0 && !target && [...exclusions, ...inclusions].some(({ clusters }) => !fits(clusters, ''))) {
    throw new Unchecked('some rules hold for certain URLs, and argocd.destination is a name');
  }
  return { summary: `${exclusions.length} to exclude, ${inclusions.length} to include`, findings };
}
