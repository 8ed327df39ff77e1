// Eight of cmp-guard's checks and one of its repairs, as a team would write them for Pepr.
const yaml = require('js-yaml');
const { a, Capability, K8s, PeprModule } = require('pepr');

const configMaps = new Map();

function definitionFaults(text) {
  try {
    return yaml.load(text)?.spec?.generate?.command?.length ? [] : ['no generate command'];
  } catch {
    return ['plugin.yaml does not parse'];
  }
}

function faultsOf({ containers, volumes }) {
  const mountAt = (container, path) => container.volumeMounts?.find(({ mountPath }) => mountPath === path);
  const volumeNamed = (wanted) => volumes.find(({ name }) => name === wanted);
  const sidecars = containers.filter(({ command }) => command?.[0]?.endsWith('argocd-cmp-server'));
  return sidecars.flatMap((sidecar) => {
    const config = mountAt(sidecar, '/home/argocd/cmp-server/config/plugin.yaml');
    const text = configMaps.get(volumeNamed(config?.name)?.configMap?.name)?.data?.[config.subPath];
    return [
      !mountAt(sidecar, '/var/run/argocd') && 'no server binary',
      !mountAt(sidecar, '/home/argocd/cmp-server/plugins') && 'no socket directory',
      sidecar.volumeMounts.some(({ name }) => !volumeNamed(name)) && 'an undeclared volume',
      mountAt(sidecar, '/tmp')?.name === mountAt(containers[0], '/tmp')?.name && '/tmp is shared',
      sidecar.securityContext?.runAsUser !== 999 && 'another user',
      ...(text === undefined ? ['the subPath is no key'] : definitionFaults(text)),
    ].filter(Boolean);
  });
}

void K8s(a.ConfigMap)
  .InNamespace('argocd')
  .Watch((configMap) => configMaps.set(configMap.metadata.name, configMap))
  .start();

const plugins = new Capability({ name: 'plugins', description: 'Plugin sidecars', namespaces: ['argocd'] });
plugins
  .When(a.Deployment)
  .IsCreatedOrUpdated()
  .Validate((request) => {
    const faults = faultsOf(request.Raw.spec.template.spec);
    return faults.length > 0 ? request.Deny(faults.join('; ')) : request.Approve();
  });

plugins
  .When(a.Deployment)
  .IsCreatedOrUpdated()
  .Mutate((request) => {
    const { containers, volumes } = request.Raw.spec.template.spec;
    for (const { name } of containers.flatMap(({ volumeMounts = [] }) => volumeMounts))
      if (!volumes.some((volume) => volume.name === name)) volumes.push({ name, emptyDir: {} });
  });

const pepr = { uuid: 'bench', onError: 'reject', webhookTimeout: 10, alwaysIgnore: { namespaces: [] } };
new PeprModule({ description: 'bench', pepr }, [plugins], { deferStart: true }).start({
  host: '127.0.0.1',
  port: Number(process.argv[2]),
});
