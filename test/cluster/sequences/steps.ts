import fc from 'fast-check';
import { CHOICES, type Design, PLUGINS, type Plugins } from './manifests.ts';
import { type Definition, DEFINITIONS } from './sidecars.ts';

export const CLIENTS = ['client-side', 'server-side', 'replace', 'helm3', 'helm4'] as const;
export type Client = (typeof CLIENTS)[number];

export type Action =
  /** Sends the manifest, with a change. `by` is another client than the usual one. */
  | { do: 'write'; change: Partial<Design>; forced: boolean; by?: Client }
  /** `helm rollback` where Helm is the usual client, and `kubectl rollout undo` otherwise. */
  | { do: 'rollback' }
  | { do: 'undo' | 'label' | 'scale' | 'restart' | 'patch' | 'application' }
  | { do: 'edit'; what: 'login' | 'addition' | 'record' }
  | { do: 'configure'; plugins: Plugins }
  /** Applies, edits or deletes the ConfigMap that asks for a sidecar. */
  | { do: 'define'; definition: Definition };

export type Step = Action & { during?: 'outage' | 'failing lookups' };

export interface Sequence {
  client: Client;
  /** How the first manifest departs from the plainest. */
  start: Partial<Design>;
  /** What is there before the Deployment. */
  definition: Definition;
  steps: Step[];
}

const weighted = <T>(...choices: [number, fc.Arbitrary<T>][]) =>
  fc.oneof({ withCrossShrink: true }, ...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));

const choice = fc.constantFrom(
  ...Object.entries(CHOICES).flatMap(([part, values]) => values.map((value) => [part, value] as const)),
);
const change = (maxLength: number): fc.Arbitrary<Partial<Design>> =>
  fc.array(choice, { maxLength, size: 'max' }).map(Object.fromEntries);

const client = fc.constantFrom(...CLIENTS);
const write = fc.record({
  do: fc.constant('write' as const),
  change: change(4),
  forced: weighted([2, fc.constant(false)], [1, fc.constant(true)]),
  by: weighted<Client | undefined>([5, fc.constant(undefined)], [1, client]),
});
const plain = (...names: string[]) => fc.constantFrom(...names.map((name) => ({ do: name }) as Action));

const onWorkload = weighted<Action>(
  [4, plain('label', 'restart', 'patch', 'scale')],
  [8, write],
  [3, plain('undo', 'rollback')],
  [2, fc.constantFrom('login', 'addition', 'record').map((what) => ({ do: 'edit', what }))],
);
const fault = weighted<Step['during']>([3, fc.constant(undefined)], [1, fc.constantFrom('outage', 'failing lookups')]);

const definition = fc.constantFrom(...(Object.keys(DEFINITIONS) as Definition[]));

const step = weighted<Step>(
  [17, fc.tuple(onWorkload, fault).map(([action, during]) => ({ ...action, during }))],
  [2, fc.constantFrom(...(Object.keys(PLUGINS) as Plugins[])).map((plugins) => ({ do: 'configure', plugins }))],
  [3, definition.map((each) => ({ do: 'define', definition: each }))],
  [1, plain('application')],
);

export const sequence: fc.Arbitrary<Sequence> = fc.record({
  client,
  start: change(5).map((start) => ({ ...start, copyutil: 'kept' })),
  definition: weighted<Definition>([1, fc.constant('none')], [2, definition]),
  // Two halves make middling lengths the likeliest, and both can still shrink to nothing.
  steps: fc
    .tuple(fc.array(step, { maxLength: 4, size: 'max' }), fc.array(step, { maxLength: 4, size: 'max' }))
    .map((halves) => halves.flat()),
});
