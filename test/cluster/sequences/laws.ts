// What must hold after each step. The numbers are those of docs/repairs.md.

import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import { readerOf, patched, webhookOver } from '../../support/review.ts';
import type { Answer } from './clients.ts';
import { configMapOf, type Plugins } from './manifests.ts';
import { configMapsOf, type Definition, withoutSidecar } from './sidecars.ts';
import type { Step } from './steps.ts';
import { additionsOf, declarationOf, recordOf, where, type Wiring, wiringOf } from './wiring.ts';

/** The ConfigMaps around the Deployment. */
export interface Platform {
  plugins: Plugins;
  definition: Definition;
}

/** What a step did, and what is known of the user's intent. */
export interface Transition extends Answer {
  step: Step;
  /** Undefined for the create. */
  before: any;
  after: any;
  platform: Platform;
  /** The step asks for no change to the template. */
  leavesTemplate?: boolean;
  /** The items that the step declares, or leaves as they were. */
  declares?: Wiring;
  /** All that the user now declares. Undefined where Kubernetes' own merging of several clients blurs that. */
  manifest?: any;
  /** The slots in which the user has ever declared an item. */
  everDeclared: ReadonlySet<string>;
}

// These webhooks have no history, no faults and no Applications, which is law 4. Each sequence starts with a real
// create, so they are held against the API server too.
export const pristine = ({ plugins, definition }: Platform) =>
  webhookOver(readerOf([configMapOf(plugins), ...configMapsOf(definition)]), { sidecars: true });
const created = new Map<string, any>();

/** What a create of a manifest would store, less a generated sidecar. Undefined when it would be refused. */
export async function freshCreate(manifest: any, platform: Platform): Promise<any> {
  const key = JSON.stringify([manifest.spec.template, platform]);
  if (!created.has(key)) {
    if (created.size > 100) created.clear();
    const review = pristine(platform);
    const result = patched(manifest, await review('mutate', manifest));
    created.set(key, (await review('validate', result)).response.allowed ? withoutSidecar(result) : undefined);
  }
  return created.get(key);
}

/** Whether a stored workload has no error, and just the additions that it needs. */
export async function isSound(stored: any, platform: Platform): Promise<boolean> {
  const workload = withoutSidecar(stored);
  const fresh = await freshCreate(declarationOf(workload), platform);
  return (
    Boolean(fresh) && isDeepStrictEqual([wiringOf(fresh), recordOf(fresh)], [wiringOf(workload), recordOf(workload)])
  );
}

/** Checks a transition, and resolves to the names of the checks that had something to check. */
export async function checkLaws(transition: Transition): Promise<string[]> {
  const { step, platform, refusal, manifest, declares, everDeclared } = transition;
  const [before, after] = [transition.before, transition.after].map(withoutSidecar);
  const checked: string[] = [];
  const check = (name: string, actual: unknown) => (checked.push(name), expect(actual, name));

  if (refusal !== undefined) {
    const works = !step.during && manifest && (await freshCreate(manifest, platform));
    if (works) check('what works is refused only for a conflict between clients', refusal).toMatch(/conflicts? with/);
    if (refusal.includes('denied the request'))
      check('a denial leaves the object', after?.metadata.uid).toBe(before?.metadata.uid);
    return checked;
  }

  if (step.during === 'outage') return checked;
  if (transition.leavesTemplate)
    check('law 2', transition.after.spec.template).toEqual(transition.before.spec.template);

  const wiring = wiringOf(after);
  const changed = !isDeepStrictEqual(after.spec.template, before?.spec.template);
  const fresh = changed && (await freshCreate(manifest ?? declarationOf(after), platform));
  if (fresh && !step.during) {
    check('law 1', wiring).toEqual(wiringOf(fresh));
    check('law 5: the record lists the additions', recordOf(after)).toEqual(recordOf(fresh));
  } else if (fresh) {
    // A volume serves nobody once its mount has been deleted during an outage.
    const mounted = new Set(Object.values(wiringOf(before)).flatMap(({ name, mountPath }) => (mountPath ? name : [])));
    const needed = where(
      additionsOf(before),
      (slot, item) => mounted.has(item.name) && isDeepStrictEqual(wiringOf(fresh)[slot], item),
    );
    check('law 3', wiring).toMatchObject(needed);
  }

  if (declares) check('law 5: what is declared is stored', wiring).toMatchObject(declares);
  // The webhook can correct a record only if it is asked, and a client that finds nothing to change sends nothing.
  const isReviewed = ['label', 'edit'].includes(step.do) || after.metadata.generation !== before?.metadata.generation;
  if (!isReviewed || step.do === 'scale') return checked;
  const record = recordOf(after);
  check(
    'law 5: nothing is off the record',
    where(wiring, (slot) => !record[slot] && !everDeclared.has(slot)),
  ).toEqual({});
  check(
    'law 5: nothing is only on the record',
    where(record, (slot) => !wiring[slot]),
  ).toEqual({});
  if (!isDeepStrictEqual(record, additionsOf(after)))
    check('law 2: leftovers are warned of', transition.output).toContain('has left its own');
  return checked;
}
