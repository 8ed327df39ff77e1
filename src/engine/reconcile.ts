import { isDeepStrictEqual } from 'node:util';
import { dig, textOf } from '../model/fields.ts';
import { annotationItems, type KubeObject } from '../model/object.ts';
import { sourceKeys } from '../model/pod/volume.ts';
import { unlessTooLarge } from '../model/world.ts';
import { type Addition, NAME_PREFIX } from '../repairs/addition.ts';
import { declaredVolumes, Editor, itemOf, keyOf, mountedVolumes, slotOf } from '../repairs/editor.ts';
import { Ownership } from '../repairs/ownership.ts';
import { formatRecord, readRecord, RECORD_ANNOTATION, type Recorded } from '../repairs/record.ts';
import { TOKEN_ANNOTATION, tokenMissing } from '../rules/vault/token-missing.ts';
import type { Engine } from './engine.ts';
import type { Evaluation } from './evaluation.ts';
import { type Finding, isError } from './finding.ts';
import { type Made, mend } from './mend.ts';

export interface Reconciled {
  editor: Editor;
  /** The additions that are new with this write. */
  made: Made[];
  removed: Addition[];
  /** Of the object as it will be stored. Undefined when its template is unchanged, and so was not judged. */
  outcome: Evaluation | undefined;
}

export interface Write {
  object: KubeObject;
  previous: KubeObject | undefined;
  engine: Engine;
  evaluate: (object: KubeObject) => Evaluation;
  /** Whether a new repair may be made. Recorded ones are kept up either way. */
  permits: (finding: Finding) => boolean;
}

function sameAddition(a: Addition, b: Addition): boolean {
  return keyOf(a) === keyOf(b) && isDeepStrictEqual(itemOf(a), itemOf(b));
}

/** `kubectl rollout undo` restores the record on the new object only, and `kubectl replace` leaves it on the old one only. */
function claimedAdditions({ object, previous }: Write): Recorded[] {
  const claims = [...(readRecord(object) ?? []), ...((previous && readRecord(previous)) ?? [])];
  const byKey = new Map<string, Recorded>();
  for (const claim of claims) if (!byKey.has(keyOf(claim))) byKey.set(keyOf(claim), claim);
  return [...byKey.values()];
}

/** The recorded additions that are still there and still nobody's. What the user has since declared is handed over. */
function stillOurs(claims: readonly Recorded[], editor: Editor, ownership: Ownership): Recorded[] {
  return claims.filter((claim) => {
    const actual = slotOf(editor.object, claim)?.item;
    if (!actual) return false;
    const recorded = itemOf(claim);
    const declared = ownership.declaredFields(claim);
    const intact = Object.keys(recorded).filter((field) => isDeepStrictEqual(dig(actual, field), recorded[field]));
    // Clients merge their item into ours, so a volume is left with two sources and a mount with our subPath.
    const merged =
      'volume' in claim ? sourceKeys(actual).length > 1 : declared?.has('name') || declared?.has('mountPath');
    const leftovers = merged
      ? intact.filter((field) => field !== 'name' && field !== 'mountPath' && !declared?.has(field))
      : [];
    for (const field of leftovers) editor.remove(claim, field);
    return !declared && !merged && intact.length === Object.keys(recorded).length;
  });
}

/** The recorded additions that the template provably does without, or now needs in another form. */
function unneeded(ours: readonly Recorded[], object: KubeObject, { engine, evaluate }: Write): Recorded[] {
  const bare = new Editor(object);
  for (const addition of ours) bare.remove(addition);
  const { made, outcome } = mend(bare, { evaluate });
  const workload = unlessTooLarge(() => outcome.world.workload(bare.object));
  return ours.filter((recorded) => {
    const wanted = made.find(({ addition }) => keyOf(addition) === keyOf(recorded))?.addition;
    if (wanted) return !sameAddition(wanted, recorded);
    if ('volume' in recorded || !workload || !outcome.complete) return false;
    const sidecar = workload.sidecars.find(({ container }) => container.name === recorded.container);
    const rule = engine.rules.find(({ id }) => id === recorded.rule);
    if (!sidecar) return rule === tokenMissing;
    const stillReported = outcome.findings.some(
      (finding) => finding.rule === recorded.rule && finding.container === recorded.container && isError(finding),
    );
    const withdrawn =
      recorded.requested === true &&
      !stillReported &&
      !annotationItems(object, TOKEN_ANNOTATION).includes(recorded.container);
    return withdrawn || (rule?.dispensable?.(sidecar, recorded.mount) ?? false);
  });
}

/** Brings a workload's repairs, and the record of them, up to date with one write. */
export function reconcile(write: Write): Reconciled {
  const { object, previous, evaluate, permits } = write;
  const editor = new Editor(object);
  const claims = claimedAdditions(write);
  const template = (each: KubeObject): unknown => dig(each.body, 'spec', 'template');
  const changed = !previous || !isDeepStrictEqual(template(object), template(previous));
  const ownership = claims.length > 0 ? new Ownership(object) : undefined;
  let ours = ownership ? stillOurs(claims, editor, ownership) : [];
  const removed: Recorded[] = [];
  const drop = (additions: readonly Recorded[]): void => {
    for (const addition of additions) editor.remove(addition);
    removed.push(...additions);
    ours = ours.filter((each) => !additions.includes(each));
  };
  // Without field managers the record proves nothing, and only a name of our own making does.
  const removable = (): Recorded[] =>
    ours.filter((each) => ownership?.tracked || textOf(itemOf(each).name).startsWith(NAME_PREFIX));
  if (!changed) {
    editor.annotate(RECORD_ANNOTATION, formatRecord(ours));
    return { editor, made: [], removed, outcome: undefined };
  }

  if (ours.length > 0) {
    drop(unneeded(removable(), editor.object, write));
    const declared = declaredVolumes(editor.object);
    drop(ours.filter((each) => 'mount' in each && !declared.has(each.mount.name)));
    const mounted = mountedVolumes(editor.object);
    drop(removable().filter((each) => 'volume' in each && !mounted.has(each.volume.name)));
  }
  const wasRecorded = (addition: Addition): boolean => claims.some((claim) => sameAddition(claim, addition));
  const { made, outcome } = mend(editor, {
    evaluate,
    permits: (finding) => permits(finding) || (finding.repair?.every(wasRecorded) ?? false),
  });
  const restored = previous ? made.filter(({ addition }) => slotOf(previous, addition)?.item) : [];
  if (previous) restoreOrder(editor, restored, previous);
  const added = made.map(({ rule, requested, addition }): Recorded => ({ rule, requested, ...addition }));
  editor.annotate(RECORD_ANNOTATION, formatRecord([...ours, ...added]));
  // What was taken out may have been put straight back.
  const idle = removed.length > 0 && isDeepStrictEqual(editor.object.body, object.body);
  return idle ? { editor: new Editor(object), made: [], removed: [], outcome } : { editor, made, removed, outcome };
}

/** After `kubectl replace`, each addition goes back where it was, or the template would differ and the Pods would roll. */
function restoreOrder(editor: Editor, restored: readonly Made[], previous: KubeObject): void {
  const placed = restored.map(({ addition }) => ({ addition, index: slotOf(previous, addition)?.index ?? Infinity }));
  if (placed.every(({ addition, index }) => slotOf(editor.object, addition)?.index === index)) return;
  for (const { addition } of placed) editor.remove(addition);
  for (const { addition, index } of placed.sort((a, b) => a.index - b.index)) editor.add(addition, index);
}
