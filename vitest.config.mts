import { defineConfig } from 'vitest/config';

export default defineConfig({
  // By default one core is left free, which on two cores doubles the time.
  test: {
    maxWorkers: '100%',
    include: ['test/**/*.test.ts'],
    exclude: ['test/cluster/**'],
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
