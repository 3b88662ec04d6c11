// A small config can stand for a vast output: each step repeats its task's variables, each Job its pool, and each caller
// the defaults. So the output is estimated from the files as they were read, before anything is checked or rendered.
import { fieldsAt, isFields, listAt, type Fields } from '../core/fields.js';
import { groupBy } from '../core/collections.js';
import { LIMITS } from '../core/limits.js';
import type { Place, Written } from './place.js';

interface Folder {
  readonly what: string;
  readonly place: Place;
  readonly bytes: number;
}

/** Roughly the least YAML that each takes, apart from what the user wrote. */
const BYTES = { text: 20, container: 400, job: 6000, proxy: 4000, service: 3000, use: 150, caller: 3000 };
/** An estimate may be a little high. A folder that is near its limit is rendered, and measured exactly. */
const MARGIN = 1.25;

const sum = (amounts: readonly number[]): number => amounts.reduce((total, amount) => total + amount, 0);
const megabytes = (bytes: number): string => `${Number((bytes / 1e6).toPrecision(3))} MB`;

export function refuseVastOutput(
  main: Written,
  callers: readonly { readonly name: string; readonly read?: Written }[],
  runs: readonly { readonly caller: string; readonly read?: Written }[],
): void {
  const estimate = new Estimate(fieldsAt(main.value));
  const runsOf = groupBy(runs, ({ caller }) => caller);
  const folders = callers.flatMap(({ name, read }) =>
    read ? estimate.foldersOf(read, runsOf.get(name)?.flatMap((run) => run.read ?? []) ?? []) : [],
  );
  const vast = folders.filter(({ bytes }) => bytes > MARGIN * LIMITS.folderBytes);
  const total = sum(folders.map(({ bytes }) => bytes));
  if (vast.length === 0 && total <= LIMITS.outputBytes) return;

  for (const { what, place, bytes } of vast) {
    place.report(
      `${what} would take about ${megabytes(bytes)}, and one Application takes ${megabytes(LIMITS.folderBytes)}; shorten or split it`,
    );
  }
  if (vast.length === 0) {
    const { place, bytes } = folders.reduce((largest, each) => (each.bytes > largest.bytes ? each : largest));
    place.report(
      `the output would take about ${megabytes(total)}, over the limit of ${megabytes(LIMITS.outputBytes)}; its largest ` +
        `part is this one, at ${megabytes(bytes)}; shorten what repeats, or split the config by cluster`,
    );
  }
  main.place.problems.throwIfAny();
}

class Estimate {
  /** Each container of an open task has this list twice. */
  private readonly noProxy: number;

  constructor(private readonly main: Fields) {
    this.noProxy = 2 * JSON.stringify(fieldsAt(main.upstreamProxy).noProxy ?? '').length;
  }

  foldersOf({ value, place }: Written, runs: readonly Written[]): Folder[] {
    const profiles = listAt(fieldsAt(value).profiles).map((name) => fieldsAt(this.main.profiles)[String(name)]);
    const layers = [this.main.defaults, ...profiles, value].map((layer) => fieldsAt(layer));
    const settings = (...keys: string[]): number => sizeOf(layers.flatMap((layer) => keys.map((key) => layer[key])));
    const services = new Set(layers.flatMap((layer) => Object.keys(fieldsAt(layer.services)))).size;
    const own = {
      what: 'this caller with what it inherits',
      place,
      bytes: BYTES.caller + services * BYTES.service + sizeOf(layers),
    };
    if (runs.length === 0) return [own];

    const pod = settings('podLabels', 'podAnnotations', 'imagePullSecrets');
    const usualNetwork = layers.findLast((layer) => 'defaultNetwork' in layer)?.defaultNetwork ?? 'open';
    const networks = new Set<unknown>();
    const runFolders = runs.map((run) => {
      const { tasks, task: ofSchedule } = fieldsAt(run.value);
      const jobs = Object.values(fieldsAt(tasks ?? (ofSchedule && { ofSchedule }))).map((task) => {
        const network = fieldsAt(task).network ?? usualNetwork;
        networks.add(network);
        return combinationsOf(task) * (pod + this.job(fieldsAt(task), network === 'open' ? this.noProxy : 0));
      });
      return { what: "this run, whose steps each repeat their task's variables,", place: run.place, bytes: sum(jobs) };
    });

    const allowLists = new Set([...networks].filter(isFields).map((network) => JSON.stringify(network)));
    const proxy =
      BYTES.proxy + pod + this.noProxy + settings('deniedEgress', 'extraDeniedEgress', 'allowedEgress', 'dns');
    const bytes = sum([...allowLists].map(({ length }) => proxy + length));
    return [own, { what: `this caller's ${allowLists.size} proxies`, place, bytes }, ...runFolders];
  }

  private job(
    { image, cmds, env, secrets, resources, keep, services, uses, pool, matrix, scratch }: Fields,
    noProxy: number,
  ): number {
    const inPool = fieldsAt(this.main.pools)[typeof pool === 'string' ? pool : 'default'];
    const ofContainers = listAt(fieldsAt(inPool).podPatch).filter((each) =>
      String(fieldsAt(each).path).startsWith('/containers'),
    );
    const container =
      BYTES.container +
      noProxy +
      listAt(uses).length * BYTES.use +
      sizeOf(ofContainers.map((each) => fieldsAt(each).value));
    return sum([
      BYTES.job,
      listAt(cmds).length *
        (container + sizeOf([image, env, secrets, resources, keep, scratch]) + averageValues(matrix)),
      Object.keys(fieldsAt(services)).length * container,
      sizeOf([cmds, services, inPool]),
    ]);
  }
}

/** A matrix that is over its limit is refused for that. */
function combinationsOf(task: unknown): number {
  const size = Object.values(fieldsAt(fieldsAt(task).matrix)).reduce<number>(
    (product, values) => product * listAt(values).length,
    1,
  );
  return size <= LIMITS.combinations ? size : 1;
}

function averageValues(matrix: unknown): number {
  return sum(Object.values(fieldsAt(matrix)).map((values) => sizeOf(values) / Math.max(listAt(values).length, 1)));
}

/** Remembered, since the defaults are measured for each caller. */
const sizes = new WeakMap<object, number>();

function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value === '' ? 0 : BYTES.text + value.length;
  if (typeof value !== 'object' || value === null) return 0;
  let size = sizes.get(value);
  if (size === undefined) {
    size = sum(Object.values(value).map(sizeOf)) + (Array.isArray(value) ? 0 : sum(Object.keys(value).map(sizeOf)));
    sizes.set(value, size);
  }
  return size;
}
