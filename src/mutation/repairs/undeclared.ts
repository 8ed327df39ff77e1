import { socketDirectory } from '../../model/argocd/plugin-server.ts';
import type { Workload } from '../../model/argocd/workload.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { baseName, isWithin } from '../../model/paths.ts';
import type { Container } from '../../model/pod/container.ts';
import type { Named } from '../../model/pod/items.ts';
import type { Mount } from '../../model/pod/volume.ts';
import { definitionsAround } from './definition.ts';
import { configMapVolume } from './repair.ts';

export interface Use {
  container: Container;
  mount: Mount;
}

const SCRATCH_VARIABLES = ['ARGOCD_CMP_WORKDIR', 'TMPDIR', 'HELM_CACHE_HOME', 'XDG_CACHE_HOME'];

function isScratch({ container, mount }: Use): boolean {
  if (mount.readOnly) return false;
  const named = SCRATCH_VARIABLES.map((name) => container.env.text(name) ?? '');
  const directories = ['/tmp', socketDirectory(container.scope(), container).path];
  return directories.includes(mount.path) || named.some((path) => path !== '' && isWithin(path, mount.path));
}

function isFilled(uses: readonly Use[], workload: Workload): boolean {
  // An unknown program may only read the volume. It counts as a writer only if another container mounts it as a bin directory.
  const holdsPrograms = uses.some(({ container, mount }) => !container.isInit && /\/s?bin(?:\/|$)/.test(mount.path));
  return uses.some(({ container, mount }) => {
    const run = workload.starts.find((start) => start.container === container);
    if (!run || !container.isInit || mount.readOnly) return false;
    const unseen = run.opaque || run.calls.some((call) => !call.program);
    return (unseen && holdsPrograms) || run.writes.some(({ path }) => container.locate(path)?.mount === mount);
  });
}

/** The keys under which sidecars expect their plugin.yaml in this volume. */
function definitionKeys(uses: readonly Use[], workload: Workload): string[] {
  return workload.sidecars.flatMap(({ container, configFile }) => {
    const location = container.locate(configFile.path);
    return location && uses.some(({ mount }) => mount === location.mount) ? [baseName(location.inVolume)] : [];
  });
}

/** What an undeclared volume must be, when its uses leave no doubt. */
export function inferVolume(
  name: string,
  uses: readonly Use[],
  workload: Workload,
  context: AnalysisContext,
): Named | undefined {
  if (name.length > 63 || !/^[a-z\d](?:[a-z\d-]*[a-z\d])?$/.test(name)) return undefined;
  if (uses.every(isScratch) || isFilled(uses, workload)) return { name, emptyDir: {} };
  const namesake = workload.pod.relatedObject('ConfigMap', name);
  if (namesake.state !== 'absent') return namesake.state === 'present' ? configMapVolume(name, name) : undefined;
  const [key] = definitionKeys(uses, workload);
  const [holder, another] = key
    ? (definitionsAround(workload.pod, context)?.filter((definition) => definition.key === key) ?? [])
    : [];
  return holder && !another ? configMapVolume(name, holder.ref.object.name) : undefined;
}
