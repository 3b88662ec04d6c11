// allowedImages and requireDigests, in CEL. A test holds these rules against those of synth.
import * as containers from '../containers.js';
import { rewritePairs } from '../images.js';
import type { LabelKeys } from '../labels.js';
import { IMAGE_PARTS } from '../patterns.js';
import { compareText, type TextMap } from '../text.js';
import * as c from './cel.js';

export interface ImageSettings {
  readonly images: Readonly<Record<'busybox' | 'squid' | 'git' | 'rclone', string>>;
  readonly providers?: Readonly<Record<string, { readonly image: string }>>;
  readonly imageRewrites?: TextMap;
}

/**
 * A line for each pattern: the text with which a name must start, a space, and an expression for the rest. The start
 * spares most of the matching, whose cost the API server limits.
 */
export function imageLines(patterns: readonly string[]): string {
  return patterns.map((pattern) => `${imageLine(pattern)}\n`).join('');
}

function imageLine(pattern: string): string {
  const [, registry = '', path = '', tag = ':*', digest] = IMAGE_PARTS.exec(pattern === '*' ? '*/*' : pattern) ?? [];
  const form = (text: string, any: string): string => text.split('*').map(c.escaped).join(any);
  const [start = ''] = `${registry}/${path}`.split('*');
  const name = `${form(registry, '[^/]*')}/${form(path, '[^:@]*')}`.slice(c.escaped(start).length);
  const mayLackTag = new RegExp(`^${form(tag.replace(/\*+/g, '*'), '.*')}$`).test(':latest');
  const rest = digest ? form(digest, '.*') : tag === ':*' ? '(@.*)?' : '';
  return `${start} ^${name}(${form(tag, '[^@]*')})${mayLackTag ? '?' : ''}${rest}$`;
}

/** The API server counts `startsWith` by the length of the whole text, so the digest is left out of it. */
const IS_LISTED = c.cel`[name.split('@')[0]].exists(short, variables.patterns.exists(line,
  short.startsWith(line[0]) && name.substring(size(line[0])).matches(line[1])))`;

/** Each needs the variables `containers` and `isNewOfPaddock`. */
export function imageRules(settings: ImageSettings, keys: LabelKeys): Pick<c.Policy, 'variables' | 'refusals'> {
  const allowed = c.literal(`${keys.admit}images`);
  const caller = c.ofNamespace(keys.callerName);
  return {
    variables: {
      others: c.cel`variables.containers.filter(each, !variables.isNewOfPaddock || !each.image.matches(
        ${c.literal(helperImages(settings))}[?(each.name.startsWith('${containers.SECRET_PREFIX}') ? '${containers.SECRET_PREFIX}' : each.name)].orValue('^$')))`,
      // A podPatch, whose volumes Paddock's pods have, is the operator's word as much as the ceiling is.
      images: c.cel`variables.others.map(each, each.image) + (variables.isNewOfPaddock || !(${c.CREATES}) ? [] :
        dyn(object.spec).?volumes.orValue([]).filter(each, has(each.image)).map(each, each.image.reference))`,
      patterns: {
        once: `${c.ofNamespace(`${keys.admit}images`)}.split('\\n').filter(line, line != '').map(line, line.split(' '))`,
      },
      unlistedAsTheyAre: c.cel`!(${allowed} in namespaceObject.metadata.annotations) ? []
        : variables.images.filter(image, ![${fullName('image')}].exists(name, ${IS_LISTED}))`,
      unlisted: c.cel`variables.unlistedAsTheyAre.filter(image, !${c.literal(inverseRewrites(settings.imageRewrites ?? {}))}
        .exists(each, image.startsWith(each.to) && [string(each.from) + image.substring(size(each.to))]
          .exists(name, !name.matches(each.unless) && ${IS_LISTED})))`,
      undigested: `${c.ofNamespace(`${keys.admit}digests`)} == '' ? [] : variables.images.filter(image, !image.contains('@'))`,
    },
    refusals: [
      {
        unless: 'size(variables.unlisted) == 0',
        saying: c.message`${'variables.unlisted[0]'} is not among ${caller}'s allowedImages; use one of those, or add it`,
      },
      {
        unless: 'size(variables.undigested) == 0',
        saying: c.message`${'variables.undigested[0]'} has no digest, and ${caller} has requireDigests; add @sha256:DIGEST`,
      },
    ],
  };
}

function fullName(image: string): string {
  const rest = `${image}.substring(${image}.indexOf('/') + 1)`;
  return c.cel`(!${image}.contains('/') || ${image}.matches('^(index[.])?docker[.]io/')
    ? (${rest}.contains('/') ? 'docker.io/' : 'docker.io/library/') + ${rest}
    : ${image}.matches('^([^/]*[.:A-Z][^/]*|localhost)/') ? ${image} : 'docker.io/' + ${image})`;
}

/** By container. Any version passes, so that a Job which waits during an upgrade still gets its pod. */
function helperImages({ images, providers = {} }: ImageSettings): TextMap {
  const anyVersionOf = (...all: string[]): string => {
    const names = new Set(all.map((image) => c.escaped(image.replace(/(:[^:/@]*)?(@.*)?$/, ''))));
    return `^(${[...names].sort(compareText).join('|')})(:[^/]*|@.*)?$`;
  };
  return {
    ...Object.fromEntries(containers.IN_BUSYBOX.map((name) => [name, anyVersionOf(images.busybox)])),
    [containers.CHECKOUT_CONTAINER]: anyVersionOf(images.git),
    [containers.ARTIFACTS_CONTAINER]: anyVersionOf(images.rclone),
    [containers.PROXY_CONTAINER]: anyVersionOf(images.squid),
    [containers.SECRET_PREFIX]: anyVersionOf(...Object.values(providers).map(({ image }) => image)),
  };
}

/** The full names that `imageRewrites` turns into this image. */
export function originsOf(image: string, rewrites: TextMap): string[] {
  return inverseRewrites(rewrites).flatMap(({ from, to, unless }) => {
    const name = from + image.slice(to.length);
    return image.startsWith(to) && !new RegExp(unless).test(name) ? name : [];
  });
}

/** An image that starts with `to` came from the name that starts with `from`, unless that name matches `unless`. */
function inverseRewrites(rewrites: TextMap): Record<'from' | 'to' | 'unless', string>[] {
  const pairs = rewritePairs(rewrites).sort(([a], [b]) => compareText(a, b));
  const isOpen = (prefix: string): boolean => /[/:_.-]$/.test(prefix);
  return pairs.flatMap(([prefix, target]) => {
    const longer = pairs
      .filter(([other]) => other.length > prefix.length && other.startsWith(prefix))
      .map(([other]) => c.escaped(other) + (isOpen(other) ? '' : '($|[/:@])'));
    // The first is no full name, so synth never rewrites it.
    const unless = (...more: string[]): string => `^(${['docker[.]io/[^/]*$', ...longer, ...more].join('|')})`;
    const below = { from: prefix.replace(/\/?$/, '/'), to: target.replace(/\/?$/, '/'), unless: unless() };
    const beside = { from: prefix, to: target, unless: unless(c.escaped(prefix) + (isOpen(prefix) ? '/' : '[^:@]')) };
    return prefix.endsWith('/') ? [below] : [below, beside];
  });
}
