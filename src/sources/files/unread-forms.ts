import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { UNKNOWN_LOOKUP } from '../../model/lookup.ts';
import { parentsOf } from '../../model/paths.ts';
import type { ObjectReader } from '../../model/source.ts';

interface TextFile {
  name: string;
  path: string;
  text: string;
}

/** The files that tools other than Helm and kustomize make manifests from, with the way to render each. */
const OTHER_FORMS: [name: RegExp, form: string, advice: string][] = [
  [/\.(?:tf|tfvars|tftpl|hcl)$/, 'Terraform', 'once it is applied, run: helm get manifest RELEASE | cmp-guard check -'],
  [/\.(?:jsonnet|libsonnet)$/, 'Jsonnet', 'run: jsonnet --yaml-stream MAIN.jsonnet | cmp-guard check -'],
  [/\.cue$/, 'CUE', 'run: cue export --out yaml | cmp-guard check -'],
  [/\.nix$/, 'Nix', 'build it, and check the result'],
  [/\.(?:j2|jinja2?)$/, 'a Jinja template', "render it with Ansible's template module, and check the result"],
  [/\.gotmpl$/, 'a helmfile template', 'run: helmfile template | cmp-guard check -'],
  [/\.(?:tpl|tmpl|template|erb|envsubst)$/, 'a template', 'render it, and pipe the result into: cmp-guard check -'],
  [/\.(?:ts|py|go|cs|sh)$/, 'a program', 'pipe the manifests that it makes into: cmp-guard check -'],
];

// The sidecar's command as an item of a list, the kind of a definition, or argocd-cm's key, in any language's syntax.
const PLUGIN_MARK =
  /^(?![ \t]*(?:#|\/\/)).{0,200}?(?:(?:["'[]|- )\/var\/run\/argocd\/argocd-cmp-server|\bkind["']?[ \t]*[:=][ \t]*["']?ConfigManagementPlugin\b|\bconfigManagementPlugins["']?[ \t]*[:=][ \t]*[|<>[])/m;

export function isOtherForm(name: string): boolean {
  return OTHER_FORMS.some(([pattern]) => pattern.test(name));
}

/** Where a text plainly holds a plugin sidecar or a definition. Undefined if it does not. */
export function pluginMarkIn(text: string): number | undefined {
  return /argocd-cmp-server|ConfigManagementPlugin/i.test(text) ? PLUGIN_MARK.exec(text)?.index : undefined;
}

export function mayMakeConfigMap(text: string): boolean {
  return /config_?map|\bcreate cm\b/i.test(text);
}

function formOf({ name, path, text }: TextFile): [form: string, advice: string] {
  const chart = parentsOf(path).find((folder) => existsSync(`${folder}/Chart.yaml`));
  const chartName = chart && posix.join(name, posix.relative(path, chart));
  if (chartName) return ['a part of a Helm chart', `run: helm template ${chartName} | cmp-guard check -`];
  const [, form, advice] = OTHER_FORMS.find(([pattern]) => pattern.test(name)) ?? [];
  if (form && advice) return [form, advice];
  if (/^\s*(?:- )?(?:hosts|tasks|ansible\.\w+\.\w+|(?:kubernetes\.core|community\.\w+)\.\w+|k8s):/m.test(text))
    return ['an Ansible playbook', 'once it has run, use: cmp-guard audit'];
  if (/^\s*(?:sidecars|extraVolumes):/m.test(text))
    return ["another chart's values", `run: helm template RELEASE CHART -f ${name} | cmp-guard check -`];
  const generic = /\{\{|\{%|\$\{/.test(text) ? 'a template' : 'a form that cmp-guard does not read';
  return [generic, 'render it, and pipe the result into: cmp-guard check -'];
}

/** Says what a file is, and how to get its plugin checked. */
export function adviceForUnread(file: TextFile): string {
  const [form, advice] = formOf(file);
  return `a plugin in ${form}; ${advice}`;
}

const NAME = /[a-z\d][a-z\d.-]{0,252}/g;
const NAME_FIELD = /(?<=\bname["']?[ \t]{0,40}[:=][ \t]{0,40}["']?)[a-z\d][a-z\d.-]{0,252}/g;
const CREATED_NAME = /\bcreate (?:configmap|cm) {1,9}(?:(?:-n|--namespace)[ =]\S{1,80} {1,9})?["']?([^\s"']{1,253})/g;

/** The names that a text may give to a ConfigMap. Through a variable, a script may pass any word to `kubectl create`. */
function namesIn(text: string): string[] {
  const created = [...text.matchAll(CREATED_NAME)].map(([, name = '']) => name);
  return [...created, ...(text.match(created.some((name) => name.includes('$')) ? NAME : NAME_FIELD) ?? [])];
}

/** A reader to which a missing ConfigMap is unknown, if one of these files may make it. */
export function besideUnread(reader: ObjectReader, files: readonly TextFile[]): ObjectReader {
  const texts = files.map(({ text }) => text).filter(mayMakeConfigMap);
  const names = new Set(texts.flatMap(namesIn));
  return {
    get(kind, namespace, name) {
      const found = reader.get(kind, namespace, name);
      return found.state === 'absent' && kind === 'ConfigMap' && names.has(name) ? UNKNOWN_LOOKUP : found;
    },
    list: (kind, namespace, search) => reader.list(kind, namespace, search),
    can: (question) => reader.can(question),
  };
}
