import { isDeepStrictEqual } from 'node:util';
import { dig, isMap } from '../model/fields.ts';
import { isWorkload, type KubeObject, podSpecPath } from '../model/object.ts';
import { type Addition, LISTS } from '../mutation/addition.ts';
import { slotOf } from '../mutation/editor.ts';
import { assemble, type Bundle } from '../sources/bundle.ts';
import type { InputFile, Inputs } from '../sources/files/input.ts';
import { FileEditor, type ListAddition } from './file-editor.ts';
import type { Need } from './needs.ts';

export interface Plan {
  /** The new text of each file that changes. */
  texts: ReadonlyMap<InputFile, string>;
  /** The workloads whose repairs are in `texts`. */
  met: Need[];
  /** The workloads whose repairs cannot be written safely into the files. */
  unmet: Need[];
  /** The input after the edits. */
  result: Bundle;
}

function listAddition(object: KubeObject, addition: Addition): ListAddition {
  const list = slotOf(object, addition)?.list ?? [];
  return { owner: { object, path: list.slice(0, -1) }, field: addition.list, item: addition.item };
}

/** Makes a pod spec comparable without the order of its keyed lists, which patches and charts decide. */
function unordered(value: unknown, key: string = ''): unknown {
  if (isMap(value)) return new Map(Object.entries(value).map(([field, child]) => [field, unordered(child, field)]));
  if (!Array.isArray(value)) return value;
  const items = value.map((item) => unordered(item));
  return key !== 'env' && Object.hasOwn(LISTS, key) ? new Set(items) : items;
}

function hasSamePods(a: KubeObject, b: KubeObject | undefined): boolean {
  const [first, second] = [a, b].map((object) => dig(object?.body, ...podSpecPath(a)));
  return isDeepStrictEqual(unordered(first), unordered(second));
}

/**
 * Decides which repairs can be written into the files. An edit is accepted only if the new files give each workload its
 * repairs and nothing else. This matters because an edit to a base also changes overlays that do not need it.
 */
export function planFix(needs: Need[], inputs: Inputs, bundle: Bundle, namespace: string | undefined): Plan {
  const attempt = (wanted: readonly Need[]): Plan | undefined => {
    const editor = new FileEditor(bundle.sourceMap);
    const met = wanted.filter(
      ({ object, additions, hasGaps }) => !hasGaps && editor.add(additions.map((each) => listAddition(object, each))),
    );
    const { texts } = editor;
    const files = inputs.files.map((file) => ({ ...file, text: texts.get(file) ?? file.text }));
    const result = met.length > 0 ? assemble({ ...inputs, files }, namespace) : bundle;
    const expected = new Map(met.map(({ object, repaired }) => [object, repaired]));
    const isExact = bundle.objects.every(
      (object, index) => !isWorkload(object) || hasSamePods(expected.get(object) ?? object, result.objects[index]),
    );
    return isExact ? { texts, met, unmet: needs.filter((need) => !expected.has(need.object)), result } : undefined;
  };
  const whole = attempt(needs);
  if (whole) return whole;
  let plan: Plan = { texts: new Map(), met: [], unmet: needs, result: bundle };
  for (const need of needs) plan = attempt([...plan.met, need]) ?? plan;
  return plan;
}
