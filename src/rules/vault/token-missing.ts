import type { Message } from '../../model/field-names.ts';
import { annotationItems, childRef } from '../../model/object.ts';
import { baseName, TOKEN_DIRECTORY } from '../../model/paths.ts';
import type { Plugin } from '../../model/plugin/plugin.ts';
import type { Container } from '../../model/pod/container.ts';
import type { FileLookup } from '../../model/pod/file.ts';
import type { Call } from '../../model/run/call.ts';
import { tokenRepair } from '../../mutation/repairs/token.ts';
import { type VaultUse, vaultUses } from '../../programs/vault-settings.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { UNKNOWN } from '../../text/unknown.ts';
import { KUBERNETES_LOGIN, vaultFixture } from '../examples/vault.ts';
import type { Rule } from '../rule.ts';
import { capitalised, containerLabel, unreadSourcesNote } from '../wording.ts';
import { applicationReports, notOverridden } from './settings.ts';

export const TOKEN_ANNOTATION = 'cmp-guard/token';

const TOKEN = `${TOKEN_DIRECTORY}/token`;

interface Need {
  call: Call;
  reason: string;
  /** The files that it reads. */
  files: string[];
  /** The settings that an Application could override to avoid the need. False if the need is not certain. */
  avoidedBy: string[] | false;
}

function vaultNeed(use: VaultUse): Need | undefined {
  const { call } = use;
  const api = [TOKEN, `${TOKEN_DIRECTORY}/ca.crt`];
  // An unknown name may be empty, which means no Secret.
  if (use.secretName)
    return {
      call,
      reason: 'reads its settings from the API with -s',
      files: api,
      avoidedBy: use.secretName.arg.text === UNKNOWN ? false : [],
    };
  if (use.backend === 'kubernetessecret')
    return { call, reason: 'reads Secrets from the API', files: api, avoidedBy: ['AVP_TYPE'] };
  if (use.login !== 'k8s') return undefined;
  const moved = use.setting('AVP_K8S_TOKEN_PATH');
  // A Secret that could not be read may set another token path. That works only if a volume can hold a token.
  const elsewhere = call.run.container.mounts.some(
    ({ volume }) =>
      volume?.type === 'other' || volume?.projections.some(({ reference }) => reference?.kind !== 'ConfigMap'),
  );
  if (
    (moved.state === 'present' && use.value('AVP_K8S_TOKEN_PATH') !== TOKEN) ||
    (moved.state === 'unknown' && elsewhere)
  )
    return undefined;
  return {
    call,
    reason: 'logs in to Vault with the Kubernetes method',
    files: [TOKEN],
    avoidedBy: ['AVP_TYPE', 'AVP_AUTH_TYPE', 'AVP_K8S_TOKEN_PATH'],
  };
}

function commandNeed(call: Call): Need | undefined {
  const { name, args, scope } = call;
  if (args.some(({ text }) => text.endsWith(TOKEN)) && name !== 'test' && name !== '[') {
    return { call, reason: 'reads the token file', files: [TOKEN], avoidedBy: name === 'cat' ? [] : false };
  }
  const asksApi =
    (name === 'kubectl' || name === 'oc') &&
    args.some(({ text }) => /^(?:get|describe|auth|api-versions|api-resources)$/.test(text));
  const configured =
    scope.get('KUBECONFIG') !== undefined || args.some(({ text }) => /^--(?:kubeconfig|token|server)/.test(text));
  return asksApi && !configured && !call.run.container.mounts.some(({ path }) => path.includes('.kube'))
    ? { call, reason: 'calls the API', files: [TOKEN], avoidedBy: false }
    : undefined;
}

function needsOf(plugin: Plugin): Need[] {
  return [
    ...vaultUses(plugin).flatMap((use) => vaultNeed(use) ?? []),
    ...plugin.renderCalls.flatMap((call) => commandNeed(call) ?? []),
  ];
}

/** Whether the login method of argocd-vault-plugin depends on settings that could not be read. */
function hasUnknownLogin(plugin: Plugin): boolean {
  return vaultUses(plugin).some(
    (use) =>
      !use.secretName &&
      (use.setting('AVP_TYPE').state === 'unknown' ||
        (use.backend === 'vault' && use.setting('AVP_AUTH_TYPE').state === 'unknown')),
  );
}

function isRequested(container: Container): boolean {
  return annotationItems(container.pod.object, TOKEN_ANNOTATION).includes(container.name);
}

// argocd-vault-plugin v1.18.1, pkg/kube/client.go and pkg/auth/vault/kubernetes.go.
export const tokenMissing: Rule = {
  id: 'token-missing',
  severity: 'error',
  summary:
    "A plugin needs the Kubernetes API or Vault's Kubernetes login, but its sidecar has no service account token.",
  symptom:
    'open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory; cat: /var/run/secrets/kubernetes.io/serviceaccount/token: No such file or directory',
  errors: {
    usual: [/serviceaccount\/token['"]?: no such file or directory/],
    fix: 'Mount a service account token in the sidecar, or set automountServiceAccountToken: true on the Pod.',
  },
  repairs: `A projected token, CA and namespace, in that container only. Also for a sidecar named in the ${TOKEN_ANNOTATION} annotation.`,
  example: {
    failing: vaultFixture(KUBERNETES_LOGIN),
    passing: vaultFixture(KUBERNETES_LOGIN, { pod: { automountServiceAccountToken: true } }),
  },
  dispensable: ({ container, plugin }) =>
    container.pod.automountsToken === true ||
    (plugin !== undefined &&
      !isRequested(container) &&
      needsOf(plugin).length === 0 &&
      !hasUnknownLogin(plugin) &&
      plugin.runs.every((run) => !run.opaque)),
  source: (subject, context) =>
    applicationReports(subject, context, function* (use) {
      const need = vaultNeed(use);
      const { container } = use.call.run;
      if (
        !need ||
        isRequested(container) ||
        subject.plugin?.sidecar?.filesystem.find(container, TOKEN).state !== 'absent'
      )
        return;
      const message = `${need.call.name} ${need.reason}, but ${containerLabel(container)} has no service account token: "no such file or directory".`;
      yield {
        at: container.ref,
        evidence: 'risk',
        message,
        fix: `Annotate the repo-server with ${TOKEN_ANNOTATION}: ${container.name}, or set automountServiceAccountToken: true on its pod.`,
      };
    }),
  *sidecar({ container, plugin, filesystem }, context) {
    const requested = isRequested(container);
    const needs = plugin ? needsOf(plugin) : [];
    const unknownLogin = plugin !== undefined && hasUnknownLogin(plugin) && container.env.unread().length > 0;
    if (!requested && needs.length === 0 && !unknownLogin) return;
    const lookUp = (path: string): FileLookup => filesystem.find(container, path);
    const need =
      needs.find(
        ({ files, call }) => call.flow.failsRun.proved && files.some((path) => lookUp(path).state === 'absent'),
      ) ?? needs[0];
    const file = (need?.files ?? [TOKEN]).map(lookUp).find(({ state }) => state === 'absent');
    const at = file?.mount?.ref ?? childRef(container.pod.ref, 'automountServiceAccountToken');
    const fix: Message = (names) =>
      `Project a token into this container at ${TOKEN_DIRECTORY}, or set ${names.podField('automountServiceAccountToken')}: true.`;
    if (plugin && need && file?.state === 'absent') {
      const { call, avoidedBy } = need;
      const needed = file.evidence.and(
        call.identity,
        call.flow.failsRun,
        assumedUnless(avoidedBy !== false, 'it has no other credentials'),
      );
      const mayBeAvoided = avoidedBy && avoidedBy.length > 0 && needed.allowsRepair;
      const evidence = mayBeAvoided ? needed.and(notOverridden(avoidedBy, plugin, context)) : needed;
      const message = `${need.call.name} ${need.reason}, but ${containerLabel(container)} has no service account ${baseName(file.path)}: "no such file or directory".`;
      yield { at, evidence, message, fix, repair: tokenRepair(container), requested };
    } else if (requested && lookUp(TOKEN).state !== 'present' && !container.locate(TOKEN)) {
      const message = `${TOKEN_ANNOTATION} asks for a service account token in ${containerLabel(container)}, which has none. The webhook adds it when the template changes.`;
      yield { at, evidence: 'risk', message, fix, repair: tokenRepair(container), requested };
    } else if (unknownLogin && file && file.mount?.volume?.type !== 'emptyDir') {
      // An empty volume at that path withholds the token on purpose.
      const message = `${capitalised(containerLabel(container))} has no service account token.${unreadSourcesNote(container, 'a Kubernetes login')}`;
      yield {
        at,
        evidence: container.env
          .unread()
          .some(({ kind, name }) => container.pod.relatedObject(kind, name).state === 'unknown')
          ? 'risk'
          : 'advice',
        message,
        fix: `If so, annotate ${TOKEN_ANNOTATION}: ${container.name}.`,
      };
    }
  },
};
