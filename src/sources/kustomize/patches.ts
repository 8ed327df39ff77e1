import { FieldNames, type PodField } from '../../model/field-names.ts';
import { dig, type Fields, isMap, listOf, mapOf, textOf } from '../../model/fields.ts';
import { isWorkloadKind, KINDS } from '../../model/object.ts';
import { Evidence } from '../../text/evidence.ts';
import { indented } from '../../yaml/write.ts';
import type { Document } from '../files/document.ts';
import { findChartValues, type FoundValues, VALUES_KEY } from '../files/find-values.ts';
import { isRepoServer, REPO_SERVER_NAME } from '../files/fragment.ts';
import { Merger } from '../files/merge.ts';
import { assuming, type Change, idIn, type Resource, resourceOf, withBody } from '../files/resource.ts';
import type { SourceMap } from '../files/source-map.ts';
import type { Accumulator } from './build.ts';
import { named, selects } from './selector.ts';
import { ONLY_STOCK_PARTS, POD_SPEC, stockFor, withUnknownParts } from './stock-base.ts';

/** A strategic merge patch or a JSON patch. */
export interface Patch {
  document: Document;
  /** The `target` in the kustomization. Without one, the patch's own kind and name select the object. */
  target?: Fields | undefined;
  /** The object takes the name in a strategic merge patch. */
  renames?: boolean;
}

const VALUES_NOT_REPLACED = Evidence.assumed('the replacements in its Helm values do not change this');
const OTHER_COMPONENT = /argocd-(?:server|dex|application|notifications|redis|commit)/;

/** Argo CD's settings ConfigMaps. Each key can be checked alone, so a part of one is still useful. */
export function isSettingsName(name: unknown): boolean {
  return name === 'argocd-cm' || name === 'argocd-cmd-params-cm';
}

function targetOf({ document: { root }, target }: Patch): Fields {
  return target ?? { kind: dig(root.value, 'kind'), name: dig(root.value, 'metadata', 'name') };
}

/** The stock objects have their name in this label too. */
function nameInSelector({ target }: Patch): string | undefined {
  return /^app\.kubernetes\.io\/name *==? *([\w-]+)$/.exec(textOf(target?.labelSelector))?.[1];
}

export function concernsRepoServer(patch: Patch): boolean {
  const { kind, name, labelSelector } = targetOf(patch);
  if (kind !== undefined && !isWorkloadKind(kind)) return false;
  const target = textOf(name) || textOf(labelSelector);
  if (REPO_SERVER_NAME.test(target)) return true;
  if (OTHER_COMPONENT.test(target)) return false;
  const text = JSON.stringify(patch.document.root.value);
  return (
    /argocd-cmp-server|\/argocd\/cmp-server\//.test(text) ||
    (target === '' && REPO_SERVER_NAME.test(patch.document.file.name) && text.includes('template'))
  );
}

function lacksImage({ body }: Resource): boolean {
  return ['containers', 'initContainers'].some((list) =>
    listOf(dig(body, ...POD_SPEC, list)).some((container) => !dig(container, 'image')),
  );
}

/** Makes messages name fields by their JSON patch paths. */
class JsonPatchNames extends FieldNames {
  override podField(field: PodField): string {
    return `/spec/template/spec/${field}`;
  }

  override podListItem(list: PodField, item: string): string {
    const value = indented(` ${item.slice('-'.length)}`, 2);
    return `- op: add\n  path: ${this.podField(list)}/-\n  value:\n${value}`;
  }
}

/** Applies patches as kustomize does. If the target of a patch is not in the input, it assumes the stock object. */
export class Patcher {
  private readonly merger: Merger;

  constructor(private readonly sourceMap: SourceMap) {
    this.merger = new Merger(sourceMap.provenance);
  }

  apply(patch: Patch, { resources, remotes, incomplete }: Accumulator): Resource[] {
    const { target, document } = patch;
    const written = mapOf(document.root.value);
    let chosen = target
      ? resources.filter((each) => selects(target, each))
      : named(textOf(written.kind), idIn(written), resources);
    const repoServers = resources.filter(isRepoServer);
    // A target that selects nothing does nothing. But the name and labels of a modelled repo-server may be inexact.
    if (chosen.length === 0 && concernsRepoServer(patch))
      chosen = repoServers.filter((each) => !target || each.derived?.isWhole);
    const isChosen = new Set(chosen);
    if (chosen.length > 0) return resources.map((each) => (isChosen.has(each) ? this.patched(each, patch) : each));
    const seesAll = repoServers.some((each) => !each.derived?.isWhole) && remotes.length === 0 && !incomplete;
    const assumed = seesAll && concernsRepoServer(patch) ? undefined : this.assumedTarget(patch, remotes.length > 0);
    return assumed ? [...resources, this.patched(assumed, patch)] : [...resources];
  }

  /** Applies patches that no kustomization lists. Their target is a guess: `base`, or else the stock repo-server. */
  applyAll(patches: readonly Document[], base: Resource | undefined): Resource {
    const start = base ?? stockFor(patches);
    const result = patches.reduce((resource, document) => this.patched(resource, { document }), start);
    const baseLabel = base ? `${base.kind} ${base.name}` : 'the stock repo-server';
    // Repairs are allowed despite the guess: they are written into the patch file, where a person reviews them.
    const basis = Evidence.assumed(
      `the patch is laid over ${baseLabel}, and no other patch is missing from the input`,
      {
        allowsRepair: true,
      },
    );
    const partial = { ...result, derived: { ...result.derived, isPartial: base === undefined } };
    return this.finished(assuming(partial, basis), false);
  }

  /** A part of a repo-server that is listed as a resource, merged into the stock one. It keeps its own name. */
  overStock(document: Document): Resource {
    const merged = this.patched(stockFor([document]), { document, renames: true });
    return assuming({ ...merged, earlierIds: [] }, ONLY_STOCK_PARTS);
  }

  /** The last step of a build. A container without an image is also a sign that a patch or base is missing. */
  finished(resource: Resource, incomplete: boolean): Resource {
    return isRepoServer(resource) && (incomplete || lacksImage(resource))
      ? withUnknownParts({ ...this.editable(resource), body: mapOf(this.merger.copy(resource.body)) })
      : resource;
  }

  changed(original: Resource, changes: readonly Change[]): Resource {
    if (changes.length === 0) return original;
    const resource = this.editable(original);
    const body = mapOf(this.merger.copy(resource.body));
    for (const [path, value] of changes) this.merger.set(body, path, value);
    // The values were found in the old body, so they do not show this change.
    const changesValues =
      resource.values.length > 0 && changes.some(([path]) => path.some((step) => VALUES_KEY.test(String(step))));
    return withBody(changesValues ? assuming(resource, VALUES_NOT_REPLACED) : resource, body);
  }

  /** A copy whose fields can still be traced to their files after it is changed. */
  editable(resource: Resource): Resource {
    if (resource.document) this.sourceMap.register(resource.document);
    return { ...resource, document: undefined };
  }

  /** A remote base that is not Argo CD's own may differ from the stock manifests in any way. */
  private assumedTarget(patch: Patch, hasOtherBase: boolean): Resource | undefined {
    if (concernsRepoServer(patch))
      return hasOtherBase ? withUnknownParts(stockFor([patch.document])) : stockFor([patch.document]);
    const { kind, name = nameInSelector(patch) } = targetOf(patch);
    // For any other object we would know only the patched fields, which is too little to check it.
    return kind === 'ConfigMap' && isSettingsName(name)
      ? resourceOf({ apiVersion: 'v1', kind, metadata: { name }, data: {} }, { derived: { isWhole: ONLY_STOCK_PARTS } })
      : undefined;
  }

  private patched(original: Resource, entry: Patch): Resource {
    const { document, renames } = entry;
    const isUnpatchedStock = original.isUnpatchedStock && !concernsRepoServer(entry);
    if (original.dropped) return original;
    const resource = { ...this.editable(original), isUnpatchedStock };
    this.sourceMap.register(document);
    const patch = document.root.value;
    if (!Array.isArray(patch)) {
      // kustomize has no schema for Argo CD's kinds, so it replaces their lists (v5.8.1, kyaml/yaml/schema/schema.go).
      const isCustom = dig(KINDS, resource.kind) === 'argoproj.io';
      const body = isCustom ? this.merger.values(resource.body, patch) : this.merger.strategic(resource.body, patch);
      if (!isMap(body) || dig(patch, '$patch') === 'delete') return { ...resource, dropped: true };
      // By default a patch changes neither the kind nor the identity (kustomize v5.8.1, api/resource/resource.go).
      Object.assign(body, { apiVersion: resource.body.apiVersion, kind: resource.kind });
      const { name, namespace } = idIn(resource.body);
      const written = this.merger.copy(isMap(body.metadata) ? body.metadata : {});
      const metadata = Object.assign(mapOf(written), renames || { name }, { namespace });
      const values = this.mergedValues(resource.values, findChartValues(document).values);
      return { ...withBody(resource, Object.assign(body, { metadata })), values };
    }
    const body = this.merger.jsonPatch(resource.body, patch, resource.derived?.isWhole?.proved === false);
    const touches = (part: RegExp): boolean => patch.some((operation) => part.test(textOf(dig(operation, 'path'))));
    if (!body || (resource.values.length > 0 && touches(/\/values/))) {
      const cause = body ? 'changes Helm values' : 'does not apply to the object in the input';
      // A patch for every Deployment may need fields that our copy of the stock repo-server leaves out.
      if (isUnpatchedStock) return original;
      if (isRepoServer(resource) || resource.values.length > 0 || dig(KINDS, resource.kind) === 'argoproj.io')
        this.sourceMap.addOmission({ document, reason: `${resource.kind} ${resource.name}, as this patch ${cause}` });
      return { ...resource, dropped: true };
    }
    if (!touches(/^\/spec\/template\/spec\/(?:containers|initContainers)(?:\/[-\d]+)?$/))
      return withBody(resource, body);
    // Trace the pod to this patch, so that repairs are written next to the operation that adds the sidecar.
    for (const part of [body, mapOf(dig(body, ...POD_SPEC))]) this.sourceMap.provenance.recordObject(part, patch);
    return { ...withBody(resource, body), derived: { ...resource.derived, fieldNames: new JsonPatchNames() } };
  }

  private mergedValues(current: FoundValues[], [overlay]: FoundValues[]): FoundValues[] {
    const [base, ...rest] = current;
    if (!base || !overlay) return overlay ? [overlay] : current;
    for (const { document } of [base, overlay]) this.sourceMap.register(document);
    // A patch replaces a string as a whole, so values inside a string are not merged.
    const values = overlay.document.within ? overlay.values : mapOf(this.merger.values(base.values, overlay.values));
    return [{ ...base, values }, ...rest];
  }
}
