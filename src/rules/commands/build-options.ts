import type { AnalysisContext } from '../../model/context.ts';
import { entryOf } from '../../model/data.ts';
import { atOffset, isSettings, type KubeObject } from '../../model/object.ts';
import type { CommandLine } from '../../model/run/flags.ts';
import { type Resolution, resolveProgram } from '../../model/run/resolve.ts';
import { kustomizeLine } from '../../programs/kustomize.ts';
import { LIMITS } from '../../text/limits.ts';
import { isPlaceholder } from '../../text/unknown.ts';

export const OPTIONS_KEY = 'kustomize.buildOptions';

/**
 * The repo-server splits this key of argocd-cm at white space, and appends it to `kustomize build PATH`. Argo CD
 * v3.5.1, util/kustomize/kustomize.go.
 */
export function buildOptionsOf(object: KubeObject): CommandLine | undefined {
  const entry = isSettings(object) ? entryOf(object, OPTIONS_KEY) : undefined;
  if (!entry || isPlaceholder(entry.text) || entry.text.length > LIMITS.listItems) return undefined;
  const start = ['build', '.'].map((text) => ({ text, splits: false, ref: entry.ref }));
  const options = [...entry.text.matchAll(/\S+/g)].map((word) => ({
    text: word[0],
    splits: false,
    ref: atOffset(entry.ref, word.index),
  }));
  return kustomizeLine([...start, ...options]);
}

/** Finds a program in the repo-server that reads this argocd-cm. */
export function resolveInRepoServer(program: string, settings: KubeObject, context: AnalysisContext): Resolution {
  const [workload] = context.installation(settings.namespace).repoServers;
  const main = workload?.repoServer;
  return main ? resolveProgram(program, main.call.scope, main.container, workload.filesystem) : { state: 'unknown' };
}

/** Whether a kustomization may need one of these flags. It may, unless the files beside this object show otherwise. */
export function mayBeNeeded(flags: readonly string[], { derived }: KubeObject): boolean {
  return flags.some((flag) => derived?.neededBuildFlags?.has(flag) !== false);
}
