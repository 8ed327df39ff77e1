import { deploymentBody, OFFICIAL_REPOSITORY, stockPodSpec } from '../model/argocd/stock.ts';
import { dig, isMap, listOf, mapOf, textOf, textsOf } from '../model/fields.ts';
import { type KubeObject, objectOf, WORKLOAD_KINDS } from '../model/object.ts';
import { REPO_SERVER_PROGRAM } from '../model/paths.ts';
import { Catalogue } from './catalogue.ts';
import type { Document } from './document.ts';
import { Merger } from './merge.ts';

/** A fragment of a workload, or a list of operations on one. */
export interface Patch {
  document: Document;
  /** The name of the workload that it is for. Empty when nothing says. */
  target: string;
}

const REPO_SERVER_NAME = /repo[-_]?server/i;

function containersOf(body: unknown): readonly unknown[] {
  return listOf(dig(body, 'spec', 'template', 'spec', 'containers'));
}

function starts(body: unknown, component: RegExp): boolean {
  return containersOf(body).some((container) =>
    ['command', 'args'].some((field) => textsOf(dig(container, field)).some((text) => component.test(text))),
  );
}

export function isRepoServer({ body }: KubeObject): boolean {
  return starts(body, /argocd-repo-server(?![\w:.-])/);
}

function isJsonPatch(value: unknown): boolean {
  return (
    Array.isArray(value) &&
    value.length > 0 &&
    value.every(
      (operation) => typeof dig(operation, 'op') === 'string' && textOf(dig(operation, 'path')).startsWith('/'),
    )
  );
}

/** Whether a document is only part of a workload. */
export function isFragment(value: unknown): boolean {
  if (isJsonPatch(value)) return true;
  const { kind, metadata, spec } = mapOf(value);
  if (kind === undefined) return isMap(dig(spec, 'template', 'spec'));
  if (!WORKLOAD_KINDS.some((each) => each === kind)) return false;
  const complete =
    isMap(dig(spec, 'selector')) &&
    containersOf(value).length > 0 &&
    containersOf(value).every((container) => dig(container, 'image'));
  // People copy the selector into patches. A repo-server that does not start the repo-server is still one.
  return (
    !complete ||
    (REPO_SERVER_NAME.test(textOf(dig(metadata, 'name'))) &&
      !starts(value, /argocd-(?!cmp-)[\w-]{0,30}(?:server|controller)/))
  );
}

function concernsRepoServer({ document, target }: Patch): boolean {
  if (REPO_SERVER_NAME.test(target)) return true;
  if (/^another |argocd-(?:server|dex|application|notifications|redis)/.test(target)) return false;
  const text = JSON.stringify(document.root.value);
  return (
    /argocd-cmp-server|\/argocd\/cmp-server\//.test(text) ||
    (target === '' && REPO_SERVER_NAME.test(document.file.name) && text.includes('template'))
  );
}

function stockWorkload(patches: readonly Patch[], namespace: string): KubeObject {
  const mentionsChartName = patches.some(({ document }) =>
    containersOf(document.root.value).some((container) => dig(container, 'name') === 'repo-server'),
  );
  const spec = stockPodSpec({
    image: OFFICIAL_REPOSITORY,
    main: mentionsChartName ? 'repo-server' : REPO_SERVER_PROGRAM,
  });
  // The chart mounts the token and upstream's manifests do not.
  const body = deploymentBody(REPO_SERVER_PROGRAM, {
    ...spec,
    serviceAccountName: REPO_SERVER_PROGRAM,
    automountServiceAccountToken: mentionsChartName,
  });
  const written = patches
    .map(({ document }) => textOf(dig(document.root.value, 'metadata', 'namespace')))
    .find(Boolean);
  return { ...objectOf('Deployment', body, written ?? namespace), derived: { assumed: true } };
}

export interface Patched {
  object: KubeObject;
  /** The workload of the input that it replaces. */
  base: KubeObject | undefined;
  used: Patch[];
}

/** The repo-server after a folder's patches: the one among `workloads` that they are for, or else the stock layout. */
export function patchRepoServer(
  all: readonly Patch[],
  workloads: readonly KubeObject[],
  namespace: string,
  catalogue: Catalogue,
): Patched | undefined {
  const patches = all.filter(
    (patch) => concernsRepoServer(patch) || workloads.some(({ name }) => name === patch.target),
  );
  if (patches.length === 0) return undefined;
  const base =
    workloads.find(({ name }) => patches.some(({ target }) => target === name)) ??
    (workloads.length === 1 ? workloads[0] : undefined);
  const start = base ?? stockWorkload(patches, namespace);
  const { provenance } = catalogue;
  const merger = new Merger(provenance);
  const baseDocument = base && catalogue.trace({ object: base, path: [] })?.document;
  if (baseDocument) catalogue.register(baseDocument);
  let { body } = start;
  let last: unknown;
  for (const { document } of patches) {
    catalogue.register(document);
    last = document.root.value;
    const next = Array.isArray(last) ? merger.jsonPatch(body, last, !base) : merger.strategic(body, last);
    // One patch that does not apply leaves the result unknown.
    if (!isMap(next)) return undefined;
    body = next;
  }
  const lastIsList = Array.isArray(last);
  // What is to be added goes into the last patch.
  if (lastIsList)
    for (const part of [body, mapOf(dig(body, 'spec', 'template', 'spec'))]) provenance.standsFor(part, last);
  const reword = lastIsList
    ? (text: string): string => text.replace(/spec\.template\.spec\.(\w+)/g, '/spec/template/spec/$1')
    : undefined;
  return {
    object: catalogue.assembled({ ...start, body }, { assumed: !base, ...(reword && { reword }) }),
    base,
    used: patches,
  };
}
