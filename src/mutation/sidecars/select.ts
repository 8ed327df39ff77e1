// Decides what becomes of each request in one workload.

import type { Sidecar } from '../../model/argocd/sidecar.ts';
import type { Workload } from '../../model/argocd/workload.ts';
import { buildSidecar, type Obstacle, obstacleTo } from './build.ts';
import type { SidecarHost } from './host.ts';
import { Names } from './names.ts';
import type { Requested } from './requests.ts';

// The record repeats all that is generated, and a workload's annotations may have 256 KiB in all.
const MOST_KIB = 100;

const TOO_LARGE: Obstacle = {
  reason: `the sidecars of one workload may take ${MOST_KIB} KiB in all`,
  fix: 'Put the tools into an image, or write some sidecars by hand.',
};

/** The cause of a finding about a sidecar that could be built, but has not been. */
export const NOT_YET_BUILT = 'not built';

export interface Selection {
  wanted: Requested[];
  /** By id. */
  blocked: Map<string, Obstacle>;
}

function serves({ definition, container }: Sidecar, { spec, configMap }: Requested): boolean {
  if (definition) return definition.spec?.fullName === spec.fullName;
  // Its entrypoint may make plugin.yaml from the ConfigMap.
  return container.mounts.some(({ volume }) =>
    volume?.projections.some(({ reference }) => reference?.kind === 'ConfigMap' && reference.name === configMap.name),
  );
}

/** `requests` are the oldest first, and `name` is the name by which they may choose the workload. */
export function selectRequests(
  requests: readonly Requested[],
  { sidecars }: Pick<Workload, 'sidecars'>,
  name: string,
  host: SidecarHost,
): Selection {
  const forWorkload = requests.filter(({ request: { workload = name } }) => workload === name);
  // kustomize gives each version of a ConfigMap a new name, and may leave the old one behind. So the newest wins.
  const newest = new Map(forWorkload.map((each) => [each.spec.fullName, each]));
  const selection: Selection = { wanted: [], blocked: new Map() };
  let size = 0;
  for (const requested of newest.values()) {
    if (sidecars.some((sidecar) => serves(sidecar, requested))) continue;
    let obstacle = obstacleTo(requested.request, host);
    const length = obstacle ? 0 : Buffer.byteLength(JSON.stringify(buildSidecar(requested, host, new Names())));
    if (size + length > MOST_KIB * 1024) obstacle = TOO_LARGE;
    if (obstacle) selection.blocked.set(requested.id, obstacle);
    else {
      size += length;
      selection.wanted.push(requested);
    }
  }
  return selection;
}
