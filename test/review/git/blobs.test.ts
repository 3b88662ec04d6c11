import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { listFolder } from '../../../src/manifests/tree.js';
import { Repository } from '../../../src/review/git/repository.js';
import { workspace } from '../../support/workspace.js';

test('each file of a commit has its own content, across batches and in any order', () => {
  const paths = ['callers', 'runs'].flatMap((top) => Array.from({ length: 650 }, (_, index) => `${top}/${index}.yaml`));
  const contents = (chosen, start) => Object.fromEntries(chosen.map((path) => [`dist/${path}`, `${start} ${path}`]));
  const folder = workspace(contents(paths, 'old'));
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd: folder.root });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'Base');
  folder.write(contents(paths.slice(50), 'new'));

  const repository = Repository.around(folder.path('dist'));
  const tree = repository.tree(repository.commit('HEAD'), 'dist', 'HEAD', listFolder(folder.path('dist')));
  expect(tree.filter(({ twin }) => twin)).toHaveLength(50);
  expect(tree.toReversed().map(({ bytes }) => bytes.toString())).toEqual(
    paths
      .toSorted()
      .toReversed()
      .map((path) => `old ${path}`),
  );
});
