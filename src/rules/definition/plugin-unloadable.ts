import type { AnalysisContext } from '../../model/context.ts';
import type { Entry } from '../../model/data.ts';
import { mapOf } from '../../model/fields.ts';
import { valueOf } from '../../model/lookup.ts';
import { childRef } from '../../model/object.ts';
import { type Definition, definitionLabel } from '../../model/plugin/definition.ts';
import { before } from '../../model/version.ts';
import { assumedUnless, PROVED } from '../../text/evidence.ts';
import { valueIn } from '../../yaml/parse.ts';
import { SIDECAR_DOWN } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';

/** A definition that is mounted only outside the config path is probably a template for the real plugin.yaml. */
function isTemplate({ ref, key }: Definition, context: AnalysisContext): boolean {
  const workloads = valueOf(context.workloadsIn(ref.object.namespace)) ?? [];
  const isThis = (entry: Entry | undefined): boolean =>
    entry?.ref.object.kind === 'ConfigMap' &&
    entry.ref.object.name === ref.object.name &&
    entry.ref.path.at(-1) === key;
  if (workloads.some(({ sidecars }) => sidecars.some(({ definition }) => isThis(definition)))) return false;
  return workloads.some(({ pod, filesystem }) =>
    pod.containers.some((container) =>
      container.mounts.some(({ path, volume }) => {
        if (!volume?.projections.some(({ reference }) => reference?.name === ref.object.name)) return false;
        const items = volume.projections
          .flatMap((projection) => projection.items ?? [])
          .filter((item) => item.key === key);
        return [path, `${path}/${key}`, ...items.map((item) => path + item.path)].some((candidate) => {
          const found = filesystem.find(container, candidate);
          return found.state === 'present' && isThis(found.file.content);
        });
      }),
    ),
  );
}

/** Only an apiVersion and a kind, as samples have in place of a second plugin. */
function isStub({ text }: Definition): boolean {
  return (
    Object.keys(mapOf(valueIn(text)))
      .sort()
      .join() === 'apiVersion,kind'
  );
}

// Argo CD v3.5.1, cmpserver/plugin/config.go. In v2.5.0 that file also requires a discovery rule.
export const pluginUnloadable: Rule = {
  id: 'plugin-unloadable',
  severity: 'error',
  summary: "Argo CD's loader would reject this plugin.yaml, so the sidecar exits at start.",
  symptom: 'invalid plugin configuration file; json: cannot unmarshal number into Go struct field; CrashLoopBackOff',
  errors: {
    usual: [
      /invalid plugin configuration file/,
      /cannot unmarshal \w+ into Go struct field (?:PluginConfig|Command|Discover|Find|ObjectMeta)/,
    ],
    possible: [/error converting YAML to JSON: yaml: /, /fatal(?: msg="|","msg":")yaml: /],
    indirect: SIDECAR_DOWN,
    fix: 'Correct plugin.yaml. "cmp-guard check" on its ConfigMap gives the line.',
  },
  versions: 'All. Up to 2.5 a discovery rule is required too.',
  example: { failing: { spec: { version: 2 } }, passing: { spec: { version: '2' } } },
  *definition({ definition, sidecar }, context) {
    const { fault, spec, ref, secret } = definition;
    if (
      spec?.discovery.length === 0 &&
      before(sidecar ? sidecar.serverVersion : context.knowledge.argocdVersion, '2.6')
    ) {
      yield {
        at: childRef(ref, 'spec'),
        evidence: PROVED,
        message: (names) =>
          `Before Argo CD 2.6 a plugin needs a discover section, and ${definitionLabel(definition, names)} has none: the sidecar exits with "invalid plugin configuration file".`,
        fix: 'Add spec.discover.fileName, spec.discover.find.glob or spec.discover.find.command.',
      };
    }
    if (!fault) return;
    const inside =
      fault.offset === undefined
        ? childRef(ref, ...(fault.path ?? []))
        : { ...ref, inner: undefined, offset: fault.offset };
    yield {
      at: secret ? { ...ref, inner: undefined } : inside,
      evidence:
        !sidecar && isStub(definition)
          ? 'advice'
          : assumedUnless(
              sidecar !== undefined || !isTemplate(definition, context),
              'it is not a template for the file that is loaded',
            ),
      message: (names) =>
        `Argo CD cannot load ${definitionLabel(definition, names)}${secret ? '' : `: ${fault.message}`}. A sidecar that reads it exits at start.`,
      fix: secret
        ? 'The content of a Secret is never shown. Save the text as a file, and run "cmp-guard check" on it to see the cause.'
        : fault.fix,
    };
  },
};
