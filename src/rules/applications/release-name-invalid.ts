import { literal, type Source } from '../../model/argocd/application.ts';
import { entryOf } from '../../model/data.ts';
import { dig } from '../../model/fields.ts';
import type { Plugin } from '../../model/plugin/plugin.ts';
import { APP_NAME, type Call } from '../../model/run/call.ts';
import { isValidReleaseName, releaseNameOf } from '../../programs/helm-command-line.ts';
import { quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import { type Fixture, manifest } from '../examples/fixture.ts';
import type { Report, Rule } from '../rule.ts';

const DROP_NAMESPACE = 'Use "${ARGOCD_APP_NAME#*_}" in the plugin, which drops the namespace.';

function tenant(name: string): Fixture {
  return {
    generate: `helm template "${name}" .`,
    source: { plugin: { name: 'render' } },
    applicationNamespace: 'team',
    objects: [manifest('ConfigMap', 'argocd-cmd-params-cm', { data: { 'application.namespaces': 'team' } })],
  };
}

function callUsingAppName({ renderCalls }: Plugin): Call | undefined {
  return renderCalls.find((call) => releaseNameOf(call)?.text.includes(APP_NAME));
}

/** A release name that the source itself passes, in a variable or a parameter. */
function* passedNames(source: Source, { renderCalls, spec }: Plugin): Generator<Report> {
  for (const call of source.plugin?.inputs.length ? renderCalls : []) {
    const variable = releaseNameOf(call)?.variable;
    if (!variable || call.scope.binds(variable)) continue;
    const input = source.plugin?.inputs.findLast((each) => each.variable === variable && !each.isCollection);
    // Check only a single plain word. Any other value may contain flags or variables.
    if (!input || !/^\w[\w.-]*$/.test(input.value) || isValidReleaseName(input.value)) continue;
    yield {
      at: input.ref,
      subject: variable,
      evidence: call.identity.and(call.flow.failsRun),
      message: `Plugin ${quote(spec.fullName)} uses ${input.name} of ${source.label} as a release name, and helm refuses its value: "invalid release name".`,
      fix: 'Use at most 53 lower-case letters, digits, "-" and ".".',
    };
  }
}

// Helm v3.19.0, pkg/chartutil/validate_name.go. Argo CD v3.5.1, pkg/apis/application/v1alpha1/types.go (InstanceName).
export const releaseNameInvalid: Rule = {
  id: 'release-name-invalid',
  severity: 'error',
  summary:
    "An Application gives the plugin a release name that helm refuses. ARGOCD_APP_NAME is NAMESPACE_NAME outside Argo CD's namespace, and may be too long.",
  symptom: 'release name "team_shop": invalid release name, must match regex',
  errors: {
    usual: [/release name "(?<name>[^\s"_$]+_[^\s"]+)": invalid release name/],
    fix: 'Use a release name of at most 53 characters with no "_", such as ${ARGOCD_APP_NAME#*_}.',
  },
  versions: 'All. Applications in other namespaces need 2.5.',
  example: { failing: tenant('$ARGOCD_APP_NAME'), passing: tenant('${ARGOCD_APP_NAME#*_}') },
  *object(object, context) {
    const entry =
      object.kind === 'ConfigMap' && object.name === 'argocd-cmd-params-cm'
        ? entryOf(object, 'application.namespaces')
        : undefined;
    if (!entry?.text.split(',').some((item) => item.trim() && item.trim() !== object.namespace)) return;
    // If an Application from another namespace is being checked, the `source` hook reports the fault there.
    if (context.targetSources().some(({ application, plugin }) => plugin && application.namespace !== object.namespace))
      return;
    for (const { spec } of context.installation(object.namespace).plugins.filter(callUsingAppName)) {
      yield {
        at: entry.ref,
        subject: spec.fullName,
        evidence: 'risk',
        message: `For Applications in these namespaces ARGOCD_APP_NAME is NAMESPACE_NAME. Plugin ${quote(spec.fullName)} uses it as a release name, and helm refuses the "_".`,
        fix: DROP_NAMESPACE,
      };
    }
  },
  *source({ source, installation, plugin }) {
    const { application } = source;
    if (plugin) yield* passedNames(source, plugin);
    const call = plugin && callUsingAppName(plugin);
    if (!installation || !plugin || !call) return;
    const own =
      application.kind === 'Application'
        ? application.name
        : literal(dig(application.body, 'spec', 'template', 'metadata', 'name'));
    const value = application.namespace === installation.namespace ? own : `${application.namespace}_${own}`;
    const release = releaseNameOf(call)?.text.replaceAll(APP_NAME, value) ?? '';
    if (!own || (isKnown(release) ? isValidReleaseName(release) : !release.includes('_'))) return;
    yield {
      at: source.plugin?.ref ?? source.ref,
      evidence: call.identity.and(call.flow.failsRun),
      message: `ARGOCD_APP_NAME is ${quote(value)} for ${source.label}, and plugin ${quote(plugin.spec.fullName)} uses it as a release name, which helm refuses: at most 53 characters, and no "_".`,
      fix:
        value === own ? 'Shorten the name of the Application, or pass a release name in plugin.env.' : DROP_NAMESPACE,
    };
  },
};
