import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Task, type Work } from '../../src/controller/task.ts';
import { StatusError } from '../../src/sources/cluster/api.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** `runs` has the second at which each run started. */
function started(work: Work = () => Promise.resolve(undefined)) {
  const [start, stopping] = [performance.now(), new AbortController()];
  const runs: number[] = [];
  const failures: unknown[] = [];
  const counted: Work = () => (runs.push(Math.round((performance.now() - start) / 1000)), work());
  const schedule = { quietMs: 2000, patienceMs: 10_000, periodMs: 300_000 };
  const task = new Task(counted, schedule, (error) => failures.push(error), stopping.signal);
  task.trigger();
  return { task, runs, failures, stopping };
}

const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

test.each([
  [2, [4, 304]],
  [12, [10, 14, 314]],
])('triggers for %i seconds give runs at %j', async (seconds, expected) => {
  const { task, runs } = started();
  for (let second = 0; second < seconds; second++) await pass(1).then(() => task.trigger());
  await pass(400);
  expect(runs).toEqual(expected);
});

test('a trigger during a run gives another run, which caughtUp waits for', async () => {
  const { task, runs } = started(() => new Promise((resolve) => setTimeout(() => resolve(undefined), 5000)));
  await pass(3);
  task.trigger();
  const seen = task.caughtUp().then(() => [...runs]);
  await pass(20);
  expect(await seen).toEqual([2, 7]);
});

test('failures are reported and retried ever more slowly, and never sooner than the server asks', async () => {
  const failing = started(() => Promise.reject(new Error('no')));
  const throttled = started(() =>
    Promise.reject(new StatusError('write', { status: 429, body: '', retryAfter: '50' })),
  );
  await pass(60);
  expect([failing.runs.length, failing.failures.length]).toEqual([6, 6]);
  expect(throttled.runs).toEqual([2, 52]);
});

test('nothing runs after the signal', async () => {
  const { task, runs, stopping } = started();
  const waiting = task.caughtUp();
  stopping.abort();
  task.trigger();
  await Promise.all([waiting, pass(1000)]);
  expect(runs).toEqual([]);
});
