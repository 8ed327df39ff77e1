// Starts a throwaway control plane, installs the chart, and shows a refused apply and a repaired Helm install.
import { installAndBuild } from './lib/setup.mjs';
import { loadHarness } from './lib/tools.mjs';

installAndBuild();
const { eventually, installGuard, startCluster } = await loadHarness();

console.log('Starting etcd, kube-apiserver and kube-controller-manager on loopback...');
const cluster = await startCluster();
let guard;
try {
  console.log('Installing charts/cmp-guard...');
  guard = await installGuard(cluster);

  console.log('\n1. A plugin that could never render is refused.');
  const applied = await show('kubectl', '-n argocd apply -f examples/broken-plugin.yaml');
  if (applied.status === 0) throw new Error('The broken plugin was admitted.');

  console.log('\n2. A sidecar that lacks volumes, mounts and a token is repaired.');
  const installed = await show('helm', '-n argocd install argocd examples/repo-server-chart');
  if (installed.status !== 0) throw new Error('The install failed.');

  console.log("\nThe ReplicaSet's Pod mounts:");
  const { spec } = await eventually(
    async () => (await cluster.read('/api/v1/namespaces/argocd/pods')).items[0] ?? false,
  );
  for (const { name, volumeMounts } of spec.containers) {
    console.log(`  ${name}`);
    for (const mount of volumeMounts) console.log(`    ${mount.mountPath.padEnd(48)} from ${mount.name}`);
  }
} finally {
  await guard?.uninstall();
  await cluster.stop();
  console.log('\nStopped the control plane and removed its files.');
}

async function show(tool, args) {
  console.log(`\n$ ${tool} ${args}`);
  const result = await cluster[tool](args.split(' '));
  console.log((result.stderr + result.stdout).trimEnd());
  return result;
}
