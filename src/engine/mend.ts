import { isDeepStrictEqual } from 'node:util';
import { OPERATOR_WORDING } from '../model/argocd/operator.ts';
import { isWorkload, type KubeObject } from '../model/object.ts';
import type { Neighbours } from '../model/source.ts';
import { mayRunArgocd } from '../model/world.ts';
import type { Addition, Repair } from '../repairs/addition.ts';
import { declaredVolumes, Editor, itemOf, slotOf } from '../repairs/editor.ts';
import { volumeUndeclared } from '../rules/wiring/volume-undeclared.ts';
import type { Engine } from './engine.ts';
import type { Evaluation } from './evaluation.ts';
import type { Finding } from './finding.ts';
import { withObject } from './gathering.ts';

export interface Made {
  rule: string;
  requested: boolean;
  addition: Addition;
}

export interface Repairer {
  /** Runs the rules that can repair. */
  evaluate(object: KubeObject): Evaluation;
  /** Whether a repair may be made. */
  permits?: ((finding: Finding) => boolean) | undefined;
}

// A repair can uncover the next: a volume shows the plugin, which shows the tool, which shows the need for a token.
const MOST_PASSES = 6;

/** Whether each part of a repair is free to add, or is there already as the repair wants it. */
function fits(repair: Repair, object: KubeObject): boolean {
  const isDeclared = (name: string): boolean =>
    repair.some((each) => 'volume' in each && each.volume.name === name) || declaredVolumes(object).has(name);
  return repair.every((addition) => {
    const slot = slotOf(object, addition);
    if ('mount' in addition && !isDeclared(addition.mount.name)) return false;
    return slot && (!slot.item || isDeepStrictEqual(slot.item, itemOf(addition)));
  });
}

/** Applies repairs until none is left. Returns what it added, and the evaluation of the result. */
export function mend(editor: Editor, repairer: Repairer): { made: Made[]; outcome: Evaluation } {
  const made: Made[] = [];
  for (let pass = 0; ; pass++) {
    const outcome = repairer.evaluate(editor.object);
    const count = made.length;
    for (const finding of pass < MOST_PASSES ? outcome.findings : []) {
      const { repair, rule, requested } = finding;
      if (!repair || repairer.permits?.(finding) === false || !fits(repair, editor.object)) continue;
      for (const addition of repair) {
        if (editor.add(addition)) made.push({ rule, requested, addition });
      }
    }
    if (made.length === count) return { made, outcome };
  }
}

/** An object with every repair made, and no record. */
export function repaired(
  engine: Engine,
  object: KubeObject,
  neighbours: Neighbours,
  permits?: Repairer['permits'],
): { object: KubeObject; made: Made[] } {
  const editor = new Editor(object);
  const evaluate = (current: KubeObject): Evaluation =>
    engine.evaluate('repair', [current], withObject(neighbours, current));
  const { made } = mend(editor, { evaluate, permits });
  return { object: editor.object, made };
}

/** Objects and their neighbours as they would run once the webhook has repaired them. */
export function asStored(
  engine: Engine,
  objects: readonly KubeObject[],
  neighbours: Neighbours,
): { targets: KubeObject[]; neighbours: Neighbours } {
  const targets = objects.map((object) => {
    // The operator's Pods are repaired, but Kubernetes refuses an undeclared volume before there is one.
    const podsOnly = object.derived?.reword === OPERATOR_WORDING;
    const permits = ({ rule }: Finding): boolean => !podsOnly || rule !== volumeUndeclared.id;
    return isWorkload(object) && mayRunArgocd(object) ? repaired(engine, object, neighbours, permits).object : object;
  });
  return {
    targets,
    neighbours: withObject(neighbours, ...targets.filter((target, index) => target !== objects[index])),
  };
}
