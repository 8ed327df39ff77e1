import type { Workload } from './argocd/workload.ts';

/** What a write, or a set of files, does to the repo-servers of one namespace. */
export interface Change {
  namespace: string;
  /** The workloads that it may affect, as they are and as they will be. */
  before: readonly Workload[];
  after: readonly Workload[];
  /** cmp-guard's controller rolls the Pods of a sidecar that has a checksum. */
  controllerRuns: boolean;
  /** Whether its author may learn the names of the Applications in another namespace. */
  mayListApplications: (namespace: string) => boolean;
}
