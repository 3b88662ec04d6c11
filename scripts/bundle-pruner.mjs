// The pruner as readable files for a ConfigMap. They are committed with dist/, so the same sources must give the same
// bytes on every machine.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

// An apply copies the whole ConfigMap into an annotation, as JSON, and annotations may have 262,144 bytes.
const MAX_BYTES = 220_000;

/** File names and their text. Only a pruner that reads a kubeconfig needs the YAML parser, so that is kept apart. */
export function bundlePruner(project) {
  const bundle = (banner, options) =>
    buildSync({
      absWorkingDir: project,
      bundle: true,
      platform: 'node',
      target: 'node20',
      format: 'cjs',
      // Each module is headed by its path, which must not follow a linked node_modules out of the project.
      preserveSymlinks: true,
      banner: { js: banner.replace(/^/gm, '// ').replace(/ +$/gm, '') },
      write: false,
      ...options,
    }).outputFiles[0].text;

  const licence = (file) => readFileSync(join(project, 'node_modules', file), 'utf8').trim();
  const about = `Paddock's pruner. Each part is headed by the path of its source. The licence of p-map:\n\n${licence('p-map/license')}`;
  const files = {
    'pruner.js': bundle(about, {
      entryPoints: ['src/cli/pruner-main.ts'],
      alias: { yaml: './yaml.js' },
      external: ['./yaml.js'],
      supported: { 'dynamic-import': false },
    }),
    'yaml.js': bundle(`The parser of the package yaml, minified.\n\n${licence('yaml/LICENSE')}`, {
      stdin: { contents: "export { parse } from './node_modules/yaml/browser/index.js';", resolveDir: project },
      minify: true,
      lineLimit: 200,
    }),
  };
  const bytes = Buffer.byteLength(Object.values(files).join(''));
  if (bytes > MAX_BYTES) throw new Error(`The pruner's bundle has ${bytes} bytes, and may have ${MAX_BYTES}`);
  return files;
}
