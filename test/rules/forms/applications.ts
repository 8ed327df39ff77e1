import { deployment, officialImage, type Setup, sidecarOf, variables } from '../../../src/rules/setup.ts';
import {
  application,
  applicationSet,
  argocdCm,
  bash,
  configMap,
  discover,
  type Forms,
  injected,
  passing,
  PRIVATE_IMAGE,
  script,
  secret,
  sh,
} from './build.ts';

const RENDER = { plugin: { name: 'render' } };
const PLACEHOLDER = '<path:kv/data/shop#password>';
const LEGACY = { configManagementPlugins: '- name: old\n  generate: {command: [cat, all.yaml]}\n' };
const BY_NAME = 'helm template "$ARGOCD_APP_NAME" .';
const TENANTS = configMap('argocd-cmd-params-cm', { 'application.namespaces': 'team-*' });
const TENANT = application([RENDER], 'store', 'team-a');
const controller = (fields: object) =>
  deployment('controller', {
    containers: [{ name: 'c', image: officialImage(), command: ['argocd-application-controller'], ...fields }],
  });
const parameters = (...list: object[]): Setup => ({ source: { plugin: { name: 'render', parameters: list } } });
const setting = (variable: string, more: Setup = {}) => bash(`helm template . --set a="${variable}"`, more);
const fromKey = (more: object, keys: object): Setup => ({
  sidecar: { env: [{ name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'token', ...more } } }] },
  objects: [secret('login', keys)],
});
const valueFile = (file: string) => ({ source: { helm: { valueFiles: [file] } } });

export const APPLICATIONS: Forms = {
  'plugin-name-unknown': {
    error: {
      'the name of the key': { source: { plugin: { name: 'render.yaml' } } },
      'a version that the plugin lacks': { source: { plugin: { name: 'render-v1' } } },
      'the second source': { objects: [application([{}, { plugin: { name: 'rendr' } }])] },
      'an ApplicationSet': { spec: { version: 'v2' }, objects: [applicationSet(RENDER)] },
      'no name and no discovery': { source: { plugin: {} } },
      'no sidecar': { without: ['sidecar'], source: RENDER },
      'a plugin of argocd-cm, after 2.7': argocdCm(LEGACY, { source: { plugin: { name: 'old' } } }),
      'a sidecar, before 2.6': argocdCm(
        {},
        { version: 'v2.5.4', spec: { discover: { fileName: 'a' } }, source: RENDER },
      ),
    },
    warning: {
      'a template patch': { objects: [applicationSet({ plugin: { name: 'other' } }, { templatePatch: '{{.patch}}' })] },
    },
    silent: {
      'a source that only lends its files': {
        objects: [application([{ ref: 'values', path: '', plugin: {} }, RENDER])],
      },
      'a template': { objects: [applicationSet({ plugin: { name: '{{plugin}}' } })] },
      'a version that some tool fills in': {
        spec: { version: '${VERSION}' },
        source: { plugin: { name: 'render-v1' } },
      },
      'a kustomize variable': { source: { plugin: { name: '$(PLUGIN)' } } },
      'a baked plugin': {
        containers: [sidecarOf({ image: PRIVATE_IMAGE, without: ['config', 'tmp'], sidecar: { name: 'baked' } })],
        source: { plugin: { name: 'baked' } },
      },
      'a plugin of argocd-cm, in 2.7': argocdCm(LEGACY, { version: 'v2.7.2', source: { plugin: { name: 'old' } } }),
      'no repo-server in sight': [application([{ plugin: { name: 'other' } }])],
      'the Application of another Argo CD': { objects: [application([{ plugin: { name: 'other' } }], 'a', 'gitops')] },
    },
  },
  'source-type-conflict': {
    error: {
      'Helm values that are all false': {
        source: { ...RENDER, helm: { valuesObject: { ingress: { enabled: false } } } },
      },
      kustomize: { source: { plugin: {}, kustomize: { namePrefix: 'a-' } }, spec: { discover: { fileName: 'a' } } },
      directory: { objects: [applicationSet({ ...RENDER, directory: { recurse: true } })] },
      'one of several sources': { objects: [application([{}, { ...RENDER, helm: { releaseName: 'a' } }])] },
    },
    warning: {
      'a value that may come out empty': { objects: [applicationSet({ ...RENDER, helm: { values: '{{values}}' } })] },
    },
    silent: {
      'an empty block': { source: { ...RENDER, directory: { recurse: false, jsonnet: {} } } },
      'a chart': { source: { ...RENDER, chart: 'shop' } },
      'two sources': { objects: [application([RENDER, { helm: { releaseName: 'a' } }])] },
    },
  },
  'placeholder-bypasses-plugin': {
    warning: {
      'deeply nested values': {
        source: { helm: { valuesObject: { db: { auth: { admin: { password: PLACEHOLDER } } } } } },
      },
      'a plugin that only runs helm': setting('$ARGOCD_ENV_KEY', passing({ KEY: PLACEHOLDER })),
      valuesObject: { source: { helm: { valuesObject: { auth: { password: PLACEHOLDER } } } } },
      'a Helm parameter': { objects: [applicationSet({ helm: { parameters: [{ name: 'a', value: PLACEHOLDER }] } })] },
      'a patch beside a plugin source': {
        objects: [application([RENDER, { kustomize: { patches: [{ patch: PLACEHOLDER }] } }])],
      },
    },
    silent: { 'other angle brackets': { source: { helm: { values: 'from: Shop <shop@example.com>' } } } },
  },
  'release-name-invalid': {
    error: {
      'a name from plugin.env': bash('helm template $ARGOCD_ENV_NAME .', passing({ NAME: 'My_Shop' })),
      'a name from plugin.env, with a default': bash(
        'helm template "${ARGOCD_ENV_NAME:-a}" .',
        passing({ NAME: 'Shop' }),
      ),
      'flags in a variable before the name': bash('helm template $ARGOCD_ENV_ARGS $ARGOCD_APP_NAME .', {
        objects: [TENANTS, TENANT],
      }),
      'the only plugin that discovery can choose': bash(BY_NAME, {
        spec: { discover: { fileName: 'Chart.yaml' } },
        objects: [TENANTS, application([{ plugin: {} }], 'store', 'team-a')],
      }),
      'a pattern of namespaces': bash(BY_NAME, { objects: [TENANTS, TENANT] }),
      '--name-template': bash('helm template . --name-template=$ARGOCD_APP_NAME', { objects: [TENANTS, TENANT] }),
      'a variable in between': script('#!/bin/sh\nname=$ARGOCD_APP_NAME\nhelm template "$name" .\n', {
        objects: [TENANTS, TENANT],
      }),
      'a flag of the controller': bash(BY_NAME, {
        objects: [controller({ args: ['--application-namespaces', 'team-a'] }), TENANT],
      }),
      'a variable of the controller': bash(BY_NAME, {
        objects: [controller({ env: variables({ ARGOCD_APPLICATION_NAMESPACES: '*' }) }), TENANT],
      }),
      'a long name': bash(BY_NAME, { objects: [application([RENDER], 'a'.repeat(54))] }),
    },
    warning: { 'tenants, and none of their Applications in sight': bash(BY_NAME, { objects: [TENANTS] }) },
    silent: {
      'a valid name from plugin.env': bash('helm template $ARGOCD_ENV_NAME .', passing({ NAME: 'shop' })),
      'a passed name that is lowered': bash('helm template "${ARGOCD_ENV_NAME,,}" .', passing({ NAME: 'Shop' })),
      'a passed name that the script replaces': bash(
        'ARGOCD_ENV_A=$(cat name); helm template "$ARGOCD_ENV_A" .',
        passing({ A: 'Shop' }),
      ),
      'flags in place of a name': bash('helm template $ARGOCD_ENV_ARGS .', passing({ ARGS: '-f Live.yaml' })),
      'a chart before flags': bash('helm template $ARGOCD_ENV_CHART $ARGOCD_ENV_ARGS', passing({ CHART: 'My_Chart' })),
      "Argo CD's own namespace": bash(BY_NAME, { source: RENDER }),
      'a name that is cleaned': bash('helm template "$(echo "$ARGOCD_APP_NAME" | tr _ -)" .', {
        objects: [TENANTS, TENANT],
      }),
    },
  },
  'source-path-names-file': {
    warning: { 'an ApplicationSet': { objects: [applicationSet({ ...RENDER, path: '{{path}}/Chart.yaml' })] } },
    silent: { 'a directory with a dot': { source: { ...RENDER, path: 'sites/example.com' } } },
  },
  'values-scheme-not-allowed': {
    error: { 'the default list': argocdCm({}, valueFile('secrets+gpg-import:///key.asc?a.yaml')) },
    silent: {
      'HTTPS by default': argocdCm({}, valueFile('https://example.com/a.yaml')),
      'a folded list': argocdCm({ 'helm.valuesFileSchemes': 'https,\n secrets\n' }, valueFile('secrets://a.yaml')),
      'no argocd-cm in sight': valueFile('secrets://a.yaml'),
    },
  },
  'variable-not-provided': {
    warning: {
      'a test under set -u': bash(
        'set -u; if [ -n "$ARGOCD_ENV_STAGE" ]; then cd live; fi; kustomize build',
        passing(),
      ),
      'a [[ under bash -u': {
        generate: ['bash', '-uc', '[[ $ARGOCD_ENV_STAGE ]] && cd live; kustomize build'],
        ...passing(),
      },
      'a required parameter of a private program': {
        ...parameters(),
        spec: { parameters: { static: [{ name: 'tag', required: true }] } },
      },
      'a static default': setting('$PARAM_TAG', {
        ...parameters(),
        spec: { parameters: { static: [{ name: 'tag', string: '1' }] } },
      }),
      'a required value': sh('kustomize build "${ARGOCD_ENV_OVERLAY:?}"', passing()),
      'an unquoted name': sh('helm template $ARGOCD_ENV_RELEASE .', passing()),
      'an ApplicationSet': setting('$ARGOCD_ENV_TAG', { objects: [applicationSet(RENDER)] }),
      'a mounted script': script('#!/bin/sh\nkustomize build "overlays/$ARGOCD_ENV_STAGE"\n', passing()),
    },
    info: { 'values that may be empty': bash('helm template . -f <(echo "$ARGOCD_ENV_VALUES")', passing()) },
    silent: {
      'a default under set -u': bash('set -u; [ -z "${ARGOCD_ENV_STAGE:-}" ] || cd live; kustomize build', passing()),
      'a default': setting('${ARGOCD_ENV_TAG:-1}', passing()),
      'optional arguments': sh('helm template . $ARGOCD_ENV_HELM_ARGS', passing()),
      'a test first': sh('[ -n "$ARGOCD_ENV_DIR" ] && cd "$ARGOCD_ENV_DIR"; kustomize build', passing()),
      'a value on the sidecar': setting('$ARGOCD_ENV_TAG', { ...passing(), env: { ARGOCD_ENV_TAG: '1' } }),
      'an item of a list': setting('$PARAM_FILES_0', parameters({ name: 'files', array: ['a'] })),
    },
  },
  'variable-prefix-mismatch': {
    warning: {
      'in discovery': {
        ...discover('[ -n "$RENDER" ] && echo yes'),
        source: { plugin: { env: variables({ RENDER: 'yes' }) } },
      },
      'the prefix twice': setting('$ARGOCD_ENV_TAG', passing({ ARGOCD_ENV_TAG: '1' })),
      'a parameter read as env': setting('$ARGOCD_ENV_IMAGE_TAG', parameters({ name: 'image-tag', string: '1' })),
      'env read as a parameter': setting('$PARAM_TAG', passing({ TAG: '1' })),
      'another case': setting('$ARGOCD_ENV_TAG', passing({ tag: '1' })),
      'a default that always wins': setting('${TAG:-1}', passing({ TAG: '2' })),
    },
    silent: {
      'a script that renames it': bash('TAG=$ARGOCD_ENV_TAG; helm template . --set a="$TAG"', passing({ TAG: '1' })),
      'before 2.4': setting('$TAG', {
        version: 'v2.3.4',
        spec: { discover: { fileName: 'a' } },
        source: { plugin: { env: variables({ TAG: '1' }) } },
      }),
    },
  },
  'variable-never-set': {
    warning: {
      'a misspelling': setting('$ARGOCD_APP_NAMESPCE'),
      'a later release': setting('$ARGOCD_APP_PROJECT_NAME', { version: 'v2.14.2' }),
      'a parameter in lower case': setting('$PARAM_tag'),
      'no prefix, and no Application in sight': setting('$IMAGE_TAG'),
      "the prefix on the sidecar's own variable": setting('$ARGOCD_ENV_DOMAIN', { env: { DOMAIN: 'example.com' } }),
      'the version of a download': { install: 'curl -fsSLo /tools/ytt https://example.com/v${YTT_VERSION}/ytt' },
    },
    silent: {
      'a private image': setting('$IMAGE_TAG', { image: PRIVATE_IMAGE }),
      'a Secret out of sight': setting('$IMAGE_TAG', { sidecar: { envFrom: [{ secretRef: { name: 'a' } }] } }),
      'an injector': injected(setting('$IMAGE_TAG')),
      'a cloud identity': setting('$AWS_ROLE_ARN'),
      'a variable of awk': sh(`kustomize build | awk '{ print $NF }'`),
      'a loop': sh('for dir in a b; do kustomize build "$dir"; done'),
      'a variable that one branch sets': sh('if [ -f a ]; then extra=-fa; fi; helm template . $extra'),
      'a variable that collects': sh('flags="$flags --include-crds"; helm template . $flags'),
      'a sourced file': sh('. ./env; helm template "$RELEASE" .'),
    },
  },
  'variable-on-other-container': {
    warning: {
      envFrom: setting('$PASSWORD', {
        main: { envFrom: [{ secretRef: { name: 'a' } }] },
        objects: [secret('a', { PASSWORD: 'b' })],
      }),
      'the key of sops': sh('sops -d a.yaml', {
        tools: ['sops'],
        main: { env: variables({ SOPS_AGE_KEY_FILE: '/k' }) },
      }),

      'a script that insists on it': sh(': "${USER_NAME:?}"; helm template .', {
        main: { env: variables({ USER_NAME: 'a' }) },
      }),
      'a script that tests for it': sh('[ -z "$LOGIN" ] || helm repo update >&2; helm template .', {
        main: { env: variables({ LOGIN: 'a' }) },
      }),
    },
    silent: { 'on both': setting('$DOMAIN', { env: { DOMAIN: 'a' }, main: { env: variables({ DOMAIN: 'b' }) } }) },
  },
  'variable-reference-empty': {
    warning: {
      'a dollar in a password': passing({ PASSWORD: 'pa$word' }),
      'a list parameter': {
        objects: [
          application([
            { ref: 'live' },
            { plugin: { name: 'render', parameters: [{ name: 'files', array: ['$live/a.yaml'] }] } },
          ]),
        ],
      },
    },
    silent: {
      'a build variable': passing({ TAG: '${ARGOCD_APP_REVISION}' }),
      'an escaped dollar': passing({ A: 'pa$$word' }),
    },
  },
  'variable-unquoted': {
    info: {
      eval: sh('eval "helm template . $ARGOCD_ENV_ARGS"'),
      'a parameter': sh('kustomize build overlays/${PARAM_STAGE}'),
      'a default': sh('helm template . ${ARGOCD_ENV_ARGS:-}'),
    },
    silent: {
      'a build variable': sh('helm template $ARGOCD_APP_NAME .'),
      'an assignment': sh('a=$PARAM_A; helm template "$a" .'),
    },
  },
  'variable-key-missing': {
    warning: { 'a Secret': fromKey({}, { TOKEN: 'a' }) },
    silent: {
      'an optional key': fromKey({ optional: true }, { TOKEN: 'a' }),
      'a Secret that is filled later': fromKey({}, {}),
    },
  },
};
