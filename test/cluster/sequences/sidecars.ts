// The definitions that ask for a sidecar, and what must hold for that sidecar.

import { definitionText, variables } from '../../../src/rules/examples/fixture.ts';
import { KUBERNETES_LOGIN } from '../../../src/rules/examples/vault.ts';
import { configMap } from '../../support/manifests.ts';
import { RECORD } from '../support/writes.ts';

const asking = (request: object, ...command: string[]) =>
  definitionText('extra', { generate: { command }, 'x-sidecar': request });
const download = (name: string) => ({ name, url: `https://example.com/${name}`, sha256: 'ab'.repeat(32) });

export const DEFINITIONS = {
  none: undefined,
  plain: asking({}, 'kustomize', 'build'),
  edited: asking({}, 'helm', 'template', 'demo', '.'),
  // The API server rewrites this quantity, and fills in the variable's apiVersion.
  tool: asking(
    {
      tools: [download('jq')],
      resources: { limits: { memory: '1024Mi' } },
      env: [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
    },
    'jq',
    '.',
    'all.json',
  ),
  vault: asking(
    {
      tools: [download('argocd-vault-plugin')],
      env: variables({ AVP_TYPE: 'vault', VAULT_ADDR: 'https://vault.example.com', ...KUBERNETES_LOGIN }),
    },
    'argocd-vault-plugin',
    'generate',
    '.',
  ),
  unreadable: asking({ tool: [] }, 'kustomize', 'build'),
};

export type Definition = keyof typeof DEFINITIONS;

/** None, or the one ConfigMap. Its annotation gets the unreadable one past the webhook. */
export function configMapsOf(definition: Definition): any[] {
  const object = configMap('extra', { 'plugin.yaml': DEFINITIONS[definition] });
  object.metadata.annotations = { 'cmp-guard/ignore': 'sidecar-request-invalid' };
  return DEFINITIONS[definition] ? [object] : [];
}

const LISTS = ['containers', 'initContainers', 'volumes'];
const isGenerated = ({ name }: any): boolean => name.includes('cmp-extra');
const keyOf = ({ name, mountPath }: any): string => mountPath ?? name;
const byKey = (items: any[] = []) => Object.fromEntries(items.map((item) => [keyOf(item), item]));

/** The generated items by list and name, with no order. */
export function sidecarOf({ spec: { template } }: any) {
  const unordered = (item: any) =>
    item.image ? { ...item, env: byKey(item.env), volumeMounts: byKey(item.volumeMounts) } : item;
  return Object.fromEntries(LISTS.map((list) => [list, byKey(template.spec[list].filter(isGenerated).map(unordered))]));
}

/** A workload without the generated items and their part of the record, for the laws about repairs. */
export function withoutSidecar(workload: any): any {
  if (!workload) return workload;
  const copy = structuredClone(workload);
  const { spec } = copy.spec.template;
  for (const list of LISTS) spec[list] = spec[list].filter((item: any) => !isGenerated(item));
  const { annotations = {} } = copy.metadata;
  if (annotations[RECORD]) {
    const added = JSON.parse(annotations[RECORD]).added.filter(({ definition }: any) => !definition);
    annotations[RECORD] = JSON.stringify({ added });
  }
  return copy;
}
