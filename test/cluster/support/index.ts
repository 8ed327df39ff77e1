export { eventually } from '../../support/eventually.ts';
export { type Result, succeed } from '../../support/processes.ts';
export { type Cluster, startCluster } from './cluster.ts';
export { CHART, type Guard, installChart, installGuard, RELEASE, type Values } from './guard.ts';
