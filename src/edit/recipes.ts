// The plugins that "cmp-guard init" prints.

import type { Fields } from '../model/fields.ts';
import { CONFIG_DIRECTORY } from '../model/paths.ts';
import { SIDECAR_FIELD } from '../model/plugin/shape.ts';
import { ARCHITECTURES } from '../model/plugin/sidecar-request.ts';

/** Something that only the user knows. */
export interface Question {
  key: string;
  /** Completes "Give …". */
  about: string;
  pattern: RegExp;
  /** One answer is enough for all the questions with the same group. */
  group?: string;
}

export interface Recipe {
  summary: string;
  questions: Question[];
  /** `answer` gives undefined for a question that its group makes needless. */
  spec: (answer: (key: string) => string | undefined) => Fields;
  /** Further keys of the ConfigMap. */
  files?: Record<string, string>;
}

const AVP_URL =
  'https://github.com/argoproj-labs/argocd-vault-plugin/releases/download/v1.18.1/argocd-vault-plugin_1.18.1_linux_{arch}';
const HELMFILE_URL = 'https://github.com/helmfile/helmfile/releases/download/v1.5.2/helmfile_1.5.2_linux_{arch}.tar.gz';

const HELM_WITH_LOGIN = `#!/bin/sh
# kustomize pulls each chart by the URL of its repository, so helm never uses a login from "helm repo add".
# The password goes only to the registered URL, whatever repository a kustomization names.
repository=
previous=
for argument in "$@"; do
  if [ "$previous" = --repo ]; then repository=$argument; fi
  previous=$argument
done
if [ "$1" = pull ] && [ "\${repository%/}" = "\${CHARTS_URL%/}" ]; then
  exec helm "$@" --username "$CHARTS_USERNAME" --password "$CHARTS_PASSWORD"
fi
exec helm "$@"
`;

function checksumQuestions(url: string): Question[] {
  return ARCHITECTURES.map((architecture) => ({
    key: `sha256-${architecture}`,
    about: `the sha256 of ${url.replaceAll('{arch}', architecture)}, if you have ${architecture} nodes`,
    pattern: /^[\da-f]{64}$/i,
    group: 'sha256',
  }));
}

function checksums(answer: (key: string) => string | undefined): Fields {
  return Object.fromEntries(ARCHITECTURES.map((architecture) => [architecture, answer(`sha256-${architecture}`)]));
}

export const RECIPES: Readonly<Record<string, Recipe>> = {
  'argocd-vault-plugin': {
    summary: "Fills in placeholders from Vault. It logs in as the repo-server's ServiceAccount.",
    questions: [
      ...checksumQuestions(AVP_URL),
      {
        key: 'vault-address',
        about: "Vault's URL, such as https://vault.example.com:8200",
        pattern: /^https?:\/\/[^\s@]+$/,
      },
      {
        key: 'vault-role',
        about: "the role of Vault's Kubernetes auth method for that ServiceAccount",
        pattern: /^[\w.-]+$/,
      },
    ],
    spec: (answer) => ({
      generate: { command: ['argocd-vault-plugin', 'generate', '.'] },
      [SIDECAR_FIELD]: {
        tools: [{ name: 'argocd-vault-plugin', url: AVP_URL, sha256: checksums(answer) }],
        env: [
          { name: 'AVP_TYPE', value: 'vault' },
          { name: 'AVP_AUTH_TYPE', value: 'k8s' },
          { name: 'AVP_K8S_ROLE', value: answer('vault-role') },
          { name: 'VAULT_ADDR', value: answer('vault-address') },
        ],
      },
    }),
  },
  helmfile: {
    summary: 'Renders a helmfile, with the helm of the repo-server.',
    questions: checksumQuestions(HELMFILE_URL),
    spec: (answer) => ({
      generate: { command: ['helmfile', '--quiet', 'template', '--include-crds'] },
      [SIDECAR_FIELD]: {
        tools: [{ name: 'helmfile', url: HELMFILE_URL, path: 'helmfile', sha256: checksums(answer) }],
      },
    }),
  },
  'kustomize-helm': {
    summary: 'Renders a kustomization that has helmCharts.',
    questions: [],
    spec: () => ({ generate: { command: ['kustomize', 'build', '--enable-helm'] }, [SIDECAR_FIELD]: {} }),
  },
  'private-charts': {
    summary: 'Renders a kustomization whose helmCharts come from a repository that wants a password.',
    questions: [
      {
        key: 'repository-secret',
        about: 'the name of the Secret with which that repository is registered in Argo CD',
        pattern: /^[a-z\d](?:[a-z\d.-]{0,251}[a-z\d])?$/,
      },
    ],
    spec: (answer) => ({
      generate: {
        command: ['kustomize', 'build', '--enable-helm', `--helm-command=${CONFIG_DIRECTORY}/helm-with-login.sh`],
      },
      [SIDECAR_FIELD]: {
        env: ['url', 'username', 'password'].map((key) => ({
          name: `CHARTS_${key.toUpperCase()}`,
          valueFrom: { secretKeyRef: { name: answer('repository-secret'), key } },
        })),
      },
    }),
    files: { 'helm-with-login.sh': HELM_WITH_LOGIN },
  },
};
