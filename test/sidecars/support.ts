import { definitionText, type Fixture, render } from '../../src/rules/examples/fixture.ts';
import { configMap } from '../support/manifests.ts';
import { patched, readerOf, webhookOver } from '../support/review.ts';

export const SUM = 'ab'.repeat(32);

/** A ConfigMap with one plugin that asks for a sidecar. */
export function plugin(
  request: unknown,
  { name = 'demo', command = ['kustomize', 'build'], spec = {}, files = {} } = {},
) {
  const text = definitionText(name, { generate: { command }, ...spec, 'x-sidecar': request });
  return configMap(name.toLowerCase().replace(/\W/g, '-').slice(0, 60), { 'plugin.yaml': text, ...files });
}

/** A repo-server with no sidecar, unless the fixture says otherwise. */
export function repoServer(fixture: Fixture = {}): any {
  return render({ without: ['sidecar'], ...fixture }).find(({ kind }) => kind === 'Deployment');
}

export const podOf = (workload: any) => workload.spec.template.spec;

export const containerOf = (workload: any, name = 'cmp-demo') =>
  [...podOf(workload).containers, ...(podOf(workload).initContainers ?? [])].find((each) => each.name === name);

export const variablesOf = ({ env = [] }: any) => Object.fromEntries(env.map(({ name, value }: any) => [name, value]));

/** The workload as the mutating webhook leaves it among these objects. */
export async function mutated(workload: object, objects: object[], settings = {}, request = {}) {
  const review = webhookOver(readerOf(objects), { sidecars: true, ...settings });
  return patched(workload, await review('mutate', workload, request));
}
