// What the benchmarks fill a cluster with.
import { importTypeScript } from '../../scripts/lib/setup.mjs';

const { manifest } = await importTypeScript('src/rules/examples/fixture.ts');

export const APPLICATIONS = '/apis/argoproj.io/v1alpha1/namespaces/argocd/applications';

/** About 8 KB, most of it status. Only the first sets AVP_AUTH_TYPE. */
export function application(index) {
  const name = `app-${String(index).padStart(4, '0')}`;
  const plugin = { name: 'render', env: [{ name: index === 0 ? 'AVP_AUTH_TYPE' : 'REVISION', value: 'k8s' }] };
  const source = { repoURL: 'https://git.example.com/deploy.git', path: name, plugin };
  const resource = (_, at) => ({
    kind: 'Service',
    name: `${name}-${at}`,
    namespace: name,
    status: 'Synced',
    version: 'v1',
  });
  const status = {
    resources: Array.from({ length: 50 }, resource),
    history: Array.from({ length: 10 }, (_, id) => ({ id, revision: 'f'.repeat(40), source })),
  };
  return manifest('Application', name, { spec: { project: 'default', source }, status });
}

export async function store(api, path, body) {
  const { status } = await api.request('POST', path, { body, timeoutMs: 120_000 });
  if (status !== 201) throw new Error(`POST ${path} answered ${status}`);
}

export async function storeMany(api, path, count, objectAt) {
  let stored = 0;
  const fill = async () => {
    while (stored < count) await store(api, path, objectAt(stored++));
  };
  await Promise.all(Array.from({ length: 16 }, fill));
}
