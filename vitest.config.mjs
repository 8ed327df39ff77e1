import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/cluster/**'], testTimeout: 120_000 } },
      {
        test: {
          name: 'cluster',
          // scripts/test.mjs sets this, and says so, when there is no control plane to be had.
          include: process.env.SKIP_CLUSTER_TESTS ? [] : ['test/cluster/**/*.test.ts'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
