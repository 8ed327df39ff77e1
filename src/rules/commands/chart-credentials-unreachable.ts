import type { Source } from '../../model/argocd/application.ts';
import { credentialsFor, SECRET_TYPE_LABEL } from '../../model/argocd/repositories.ts';
import type { AnalysisContext } from '../../model/context.ts';
import { fact } from '../../model/facts.ts';
import { dig, listOf, textOf } from '../../model/fields.ts';
import { childRef, type FieldRef, isSettings, type KubeObject } from '../../model/object.ts';
import type { Plugin } from '../../model/plugin/plugin.ts';
import type { Call } from '../../model/run/call.ts';
import { chartAccessOf } from '../../programs/helm-repositories.ts';
import { buildLineOf } from '../../programs/kustomize.ts';
import { quote } from '../../text/quote.ts';
import { type Fixture, manifest } from '../examples/fixture.ts';
import type { Report, Rule } from '../rule.ts';
import { buildOptionsOf } from './build-options.ts';

const URL = 'https://private-charts.example.com';
const RECIPE = 'examples/private-charts in the cmp-guard repository';
const KUSTOMIZE_FIX = `Give kustomize a --helm-command that adds the user name and the password to "helm pull". ${RECIPE} is a plugin that does it.`;

function pulling(flags: string): Fixture {
  const secret = manifest('Secret', 'charts', {
    stringData: { type: 'helm', url: URL, username: 'reader', password: 'example' },
  });
  Object.assign(secret.metadata as object, { labels: { [SECRET_TYPE_LABEL]: 'repository' } });
  const env = ['username', 'password'].map((key) => ({
    name: `CHARTS_${key.toUpperCase()}`,
    valueFrom: { secretKeyRef: { name: 'charts', key } },
  }));
  return {
    generate: `helm template shop service --repo ${URL}${flags}`,
    objects: [secret],
    sidecar: flags ? { env } : {},
  };
}

function pluginReport(at: FieldRef, secret: KubeObject, plugin: Plugin): Report {
  return {
    at,
    subject: secret.name,
    cause: `${plugin.spec.fullName} ${secret.name}`,
    evidence: 'risk',
    message: `Plugin ${quote(plugin.spec.fullName)} pulls from the chart repository of Secret ${secret.name}. Argo CD never passes those credentials to a plugin, so the pull gets 401 or 404.`,
    fix: `Set variables on the sidecar from the keys username and password of Secret ${secret.name}, with secretKeyRef, and pass them to helm as --username and --password.`,
  };
}

/** The repositories that a plugin's helm reads without logging in. A login anywhere in the plugin may be for them. */
function anonymousPulls({ renderCalls }: Plugin): Call['args'] {
  const accesses = renderCalls.flatMap((call) => chartAccessOf(call) ?? []);
  return accesses.some(({ logsIn }) => logsIn) ? [] : accesses.flatMap(({ repository }) => repository ?? []);
}

/** kustomize gives helm an empty HELM_CONFIG_HOME (v5.8.1, api/internal/builtins/HelmChartInflationGenerator.go). */
function* unusedLogin({ renderCalls }: Plugin): Generator<Report> {
  const accesses = renderCalls.flatMap((call) => chartAccessOf(call) ?? []);
  const build = renderCalls.find((call) => buildLineOf(call)?.has('--enable-helm'));
  const login = accesses.find(({ logsIn, adds }) => logsIn && adds);
  if (!build || !login || buildLineOf(build)?.has('--helm-command') || accesses.some(({ adds }) => !adds)) return;
  yield {
    at: build.command.ref,
    subject: 'kustomize',
    evidence: 'risk',
    message:
      'The plugin logs in with "helm repo add", but kustomize runs helm with a HELM_CONFIG_HOME of its own and the URL of the repository, so the pull gets 401 or 404.',
    fix: KUSTOMIZE_FIX,
  };
}

/** Whether anything in the input gives kustomize a helm that may log in. */
const hasHelmWrapper = fact((context: AnalysisContext): boolean => {
  const wraps = (call: Call): boolean => buildLineOf(call)?.has('--helm-command') === true;
  return context.targets.some((object) =>
    isSettings(object)
      ? buildOptionsOf(object)?.has('--helm-command')
      : object.kind === 'ConfigMap' &&
        context.unhostedPlugins(context.definitionsIn(object)).some(({ calls }) => calls.some(wraps)),
  );
});

function* inKustomization(object: KubeObject, context: AnalysisContext): Generator<Report> {
  for (const [index, chart] of listOf(object.body.helmCharts).entries()) {
    const secret = credentialsFor(textOf(dig(chart, 'repo')), context);
    if (!secret || hasHelmWrapper(context)) continue;
    yield {
      at: childRef({ object, path: [] }, 'helmCharts', index, 'repo'),
      subject: secret.name,
      cause: secret.name,
      evidence: 'risk',
      message: `This chart comes from the repository of Secret ${secret.name}. Argo CD never passes those credentials to kustomize, so the pull gets 401 or 404.`,
      fix: KUSTOMIZE_FIX,
    };
  }
}

function* inSource({ plugin: use }: Source, plugin: Plugin, context: AnalysisContext): Generator<Report> {
  for (const { variable } of anonymousPulls(plugin)) {
    const input = use?.inputs.findLast((each) => each.variable === variable);
    const secret = input && credentialsFor(input.value, context);
    if (secret) yield pluginReport(input.ref, secret, plugin);
  }
}

// Argo CD v3.5.1, reposerver/repository/repository.go: only helmTemplate is given the Helm repositories.
export const chartCredentialsUnreachable: Rule = {
  id: 'chart-credentials-unreachable',
  severity: 'warning',
  summary:
    "A plugin, or kustomize's helmCharts, pulls from a private chart repository. Argo CD gives its password to neither, and kustomize ignores helm repo add.",
  symptom: 'is not a valid chart repository or cannot be reached; 401 Unauthorized; 404 Not Found',
  errors: {
    usual: [
      /is not a valid chart repository or cannot be reached/,
      /(?:failed to fetch|could not download|failed to authorize)(.{0,300}?)(?:401|403|unauthorized)/,
    ],
    fix: 'Log in to the chart repository in the plugin, with credentials from a Secret. Argo CD passes none of its own to a sidecar.',
  },
  example: { failing: pulling(''), passing: pulling(' --username "$CHARTS_USERNAME" --password "$CHARTS_PASSWORD"') },
  *plugin(plugin, context) {
    yield* unusedLogin(plugin);
    for (const { text, ref } of anonymousPulls(plugin)) {
      const secret = credentialsFor(text, context);
      if (secret) yield pluginReport(ref, secret, plugin);
    }
  },
  source: ({ source, plugin }, context) => (plugin ? inSource(source, plugin, context) : []),
  object: (object, context) => (object.derived?.isKustomization ? inKustomization(object, context) : []),
};
