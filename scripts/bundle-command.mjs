// Synth loads some 400 modules, and finding and compiling them takes longer than all its work on a small config.
// So the command is one file. The library is not: it must share cdk8s with the app that uses it.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

export function bundleCommand() {
  const { metafile } = buildSync({
    // All of @kubernetes/client-node takes two seconds to load. Only its KubeConfig is used, and by few commands.
    entryPoints: { main: 'src/cli/paddock.ts', 'client-node': 'node_modules/@kubernetes/client-node/dist/config.js' },
    outdir: 'lib/cli',
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    preserveSymlinks: true,
    alias: {
      // One copy, though cdk8s brings its own. The build for Node looks into process.env for each token that it parses.
      yaml: './node_modules/yaml/browser/index.js',
      '@kubernetes/client-node': './client-node.js',
      // node-fetch takes it only where Node has no URL of its own.
      'whatwg-url': 'node:url',
    },
    // fs-native-extensions finds its binary beside itself, and jiti its compiler.
    external: ['./client-node.js', 'fs-native-extensions', 'jiti', '../../package.json'],
    banner: { js: '// Bundled from src/cli/paddock.ts. The licences of its parts are in main.licences.txt.' },
    metafile: true,
  });
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  writeFileSync('lib/cli/main.licences.txt', [...new Set(packages)].sort().map(noticeOf).join('\n\n'));
}

function noticeOf(folder) {
  const files = readdirSync(folder).filter((name) => /^(licen[cs]e|notice)/i.test(name));
  if (files.length === 0) throw new Error(`${folder} has no licence to ship with the bundle`);
  const texts = files.map((name) => readFileSync(join(folder, name), 'utf8'));
  return [`=== ${folder.split('node_modules/').at(-1)} ===`, ...texts].join('\n\n');
}
