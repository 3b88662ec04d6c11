import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // By default one core is left free, which on two cores doubles the time.
    maxWorkers: '100%',
    // Each worker loads the sources once, and not once for each file. So no test may use vi.mock.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    include: ['test/**/*.test.ts'],
    exclude: ['test/cluster/**'],
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
