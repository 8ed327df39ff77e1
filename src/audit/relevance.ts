import { mayRunArgocd } from '../model/context.ts';
import { entryOf, keysOf } from '../model/data.ts';
import { isSettings, isWorkload, type KubeObject } from '../model/object.ts';

const MENTIONS_PLUGIN = /plugin\.yaml|ConfigManagementPlugin/i;

/** A cheap test of whether a listed object is worth keeping. Any other is read by name, if a rule asks for it. */
export function concernsArgocd(object: KubeObject): boolean {
  if (isWorkload(object)) return mayRunArgocd(object);
  if (object.kind !== 'ConfigMap' || isSettings(object)) return true;
  return keysOf(object).some(
    (key) => MENTIONS_PLUGIN.test(key) || MENTIONS_PLUGIN.test(entryOf(object, key)?.text ?? ''),
  );
}
