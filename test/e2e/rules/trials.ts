// How the rules' examples are run on the node. A rule needs an entry only if it departs from the default, which is that
// its passing example renders, and its failing example fails with a text that its symptom quotes.
import { type Fixture, manifest, sidecarOf } from '../../../src/rules/examples/fixture.ts';
import { NO_OBJECTS, SHARED_SOCKET } from '../bundles/observe.ts';

export interface Trial {
  /** Why the node cannot run an example. */
  notRun?: { failing?: string; passing?: string };
  /** Laid over both examples, where the fault shows only in some repositories or Applications. */
  given?: Fixture;
  /** The examples ask for a sidecar, which `fix` writes into them. */
  isBuilt?: boolean;
  /** Why the failing example renders all the same. The rule must not give it an error. */
  rendersAnyway?: string;
  /** What the node observes, where the symptom is a description and quotes nothing. */
  observed?: string;
  /** More fixtures with the fault, for the other texts that the symptom quotes. */
  forms?: Record<string, Fixture>;
}

const neither = (reason: string): Trial => ({ notRun: { failing: reason, passing: reason } });
const NEEDS_VAULT_PLUGIN = neither('argocd-vault-plugin is in no package of Debian or conda-forge');
const NEEDS_API_SERVER = neither('the fault is in argocd-server, which the node does not run');
const NEEDS_AN_IMAGE = neither('the examples only declare their images; images.e2e.ts builds real ones with the fault');

const init = (script: string): Fixture => ({ spec: { init: { command: ['sh', '-ec', script] } } });
const application = (...env: object[]): Fixture => ({ source: { plugin: { name: 'render', env } } });
const buildOptions = (options: string) => [
  manifest('ConfigMap', 'argocd-cm', { data: { 'kustomize.buildOptions': options } }),
];

const INFLATES_A_CHART = init(
  `echo '{helmGlobals: {chartHome: .}, helmCharts: [{name: chart, releaseName: demo}]}' >kustomization.yaml`,
);
const NEEDS_A_DOMAIN = init(`echo '{{ $_ := required "domain is empty" .Values.domain }}' >templates/domain.yaml`);
const ADDS_A_CHART_REPOSITORY = init('helm repo add charts https://charts.example.com');
const READ_ONLY = { securityContext: { runAsUser: 999, readOnlyRootFilesystem: true } };

export const TRIALS: Record<string, Trial> = {
  'image-wrong-architecture': NEEDS_AN_IMAGE,
  'program-loader-missing': NEEDS_AN_IMAGE,
  'program-wrong-architecture': NEEDS_AN_IMAGE,
  'home-not-writable': neither('kcl is not among the programs of the node'),
  'plugin-document-ignored': { given: { source: { plugin: { name: 'charts' } } } },
  'plugin-field-ignored': { rendersAnyway: 'the Application names the plugin, so it needs no discovery' },
  'plugin-left-in-argocd-cm': { rendersAnyway: 'no Application uses the old plugin' },
  'plugin-unloadable': { forms: { 'no generate command': { spec: { generate: {} } } } },
  'sidecar-not-built': { isBuilt: true, given: application() },
  'sidecar-request-invalid': { isBuilt: true, given: application() },

  'claim-lacks-fsgroup': neither('the node has no block storage'),
  'exec-timeout-ignored': { rendersAnyway: 'the render takes less than a minute' },
  'git-credentials-unreachable': { rendersAnyway: 'the plugin fetches nothing, and the repository is public' },
  'mount-impossible': {
    forms: {
      'inside a read-only volume': {
        mounts: [
          { name: 'cache', mountPath: '/cache', readOnly: true },
          { name: 'render-tmp', mountPath: '/cache/tmp' },
        ],
        volumes: [{ name: 'cache', emptyDir: {} }],
      },
      'a subPath that links to a program of the image': { install: 'ln -s /usr/bin/env /tools/env', tools: ['env'] },
      'a subPath that is an absolute link': {
        install: 'touch /tools/ytt-1.0 && ln -s /tools/ytt-1.0 /tools/ytt',
        tools: ['ytt'],
      },
    },
  },
  'plugin-file-missing': { forms: { 'no mount': { without: ['config'] } } },
  'server-command-invalid': {
    forms: {
      'an unknown level': { sidecar: { args: ['--loglevel=verbose'] } },
      'an unknown format': { sidecar: { args: ['--logformat=yaml'] } },
      'no command': { sidecar: { command: undefined } },
    },
  },
  'sidecar-misplaced': {
    notRun: { failing: 'it has no repo-server to ask' },
    forms: {
      'an init container': { without: ['sidecar'], install: 'unused', installer: sidecarOf({ sidecar: { args: [] } }) },
    },
  },
  'socket-name-collision': { observed: SHARED_SOCKET },
  'socket-name-invalid': { forms: { 'a long name': { spec: { version: 'v'.repeat(64) } } } },
  'socket-not-shared': {
    forms: {
      'a socket in /tmp': {
        env: { ARGOCD_PLUGINSOCKFILEPATH: '/tmp' },
        spec: { discover: { fileName: 'Chart.yaml' } },
        source: { plugin: {} },
      },
    },
  },
  'tmp-shared': { rendersAnyway: 'it is a risk, and no failure' },
  'workdir-not-writable': { forms: { 'on no volume': { sidecar: READ_ONLY, env: { ARGOCD_CMP_WORKDIR: '/work' } } } },

  'download-unchecked': { rendersAnyway: 'the download server neither redirects nor fails' },
  'download-wrong-architecture': neither('the examples need an Arm node'),
  'file-not-found': { forms: { cp: { generate: 'cp /scripts/values.yaml . && helm template .' } } },
  'image-lacks-ca-bundle': NEEDS_VAULT_PLUGIN,
  'init-not-repeatable': { rendersAnyway: 'the init container runs only once' },
  'mounted-file-missing': { rendersAnyway: 'nothing runs the file' },
  'path-not-writable': {
    forms: {
      'a read-only root': { generate: 'mkdir /home/argocd/out && kustomize build .', sidecar: READ_ONLY },
      "root's directory": { generate: 'mkdir /opt/out && kustomize build .' },
    },
  },
  'program-not-executable': {
    forms: {
      'no #! line': {
        generate: ['/scripts/render.sh'],
        files: { 'render.sh': 'kustomize build .\n' },
        mounts: [{ name: 'scripts', mountPath: '/scripts' }],
        volumes: [{ name: 'scripts', configMap: { name: 'plugins', defaultMode: 0o755 } }],
      },
    },
  },
  'program-needs-musl': { notRun: { failing: "Alpine's packages are not on the node" } },
  'program-not-found': { forms: { 'under sh': { generate: ['sh', '-c', 'ytt -f .'] } } },
  'version-variable-unused': { rendersAnyway: 'the other release works too' },

  'bash-syntax-under-sh': {
    forms: {
      'a replacement': { generate: ['sh', '-c', 'helm template "${ARGOCD_APP_NAME//_/-}" .'] },
      pipefail: { version: 'v2.11.7', generate: ['sh', '-c', 'set -o pipefail; helm template .'] },
      'double brackets': { generate: ['sh', '-c', '[[ -f Chart.yaml ]] && helm template .'] },
    },
  },
  'build-options-not-inherited': {
    given: INFLATES_A_CHART,
    forms: {
      'a file above': {
        ...init("echo 'resources: [../all.yaml]' >kz/kustomization.yaml"),
        objects: buildOptions('--load-restrictor LoadRestrictionsNone'),
      },
    },
  },
  'command-needs-shell': { forms: { 'one string': { generate: ['helm template .'] } } },
  'failure-swallowed': { rendersAnyway: 'the step whose failure would be lost succeeds' },
  'generate-prints-nothing': { observed: NO_OBJECTS },
  'helm-arguments-invalid': {
    forms: {
      'no chart': { generate: ['helm', 'template'] },
      'three arguments': { generate: ['helm', 'template', 'shop', '.', 'values.yaml'] },
      'a capital in the name': { generate: ['helm', 'template', 'Shop', '.'] },
      'a plugin that is not installed': { generate: ['helm', 'secrets', 'template', '.'] },
    },
  },
  'helm-command-unusable': {
    rendersAnyway: 'the plugin renders the Application, and not the Kustomize of the repo-server',
  },
  'helm-command-unused': { given: INFLATES_A_CHART },
  'helm-home-not-writable': {
    rendersAnyway: 'the chart has no dependency to download',
    forms: {
      'no home': { ...ADDS_A_CHART_REPOSITORY, image: 'alpine/k8s:1.31.4' },
      'a read-only home': { ...ADDS_A_CHART_REPOSITORY, sidecar: READ_ONLY },
    },
  },
  'script-ends-with-test': { observed: 'helm dependency build"` failed exit status 1' },
  'kustomize-arguments-invalid': {
    forms: {
      'two paths': { generate: ['kustomize', 'build', '.', 'kz'] },
      'an old value': { generate: ['kustomize', 'build', '--load-restrictor', 'none', '.'] },
    },
  },
  'output-not-manifests': {
    forms: {
      'a document of plain text': { generate: 'echo Rendering; helm template .' },
      'a document without a kind': { generate: 'echo "step: render"; helm template .' },
    },
  },
  'pipe-hides-failure': {
    rendersAnyway: 'helm succeeds',
    observed: NO_OBJECTS,
    forms: { 'helm fails': { generate: 'helm template absent | sed s/latest/stable/' } },
  },
  'script-always-fails': {
    observed: 'failed exit status 1',
    forms: {
      'set -u under sh': { generate: ['sh', '-uc', 'kustomize build "$1"'] },
      'set -u under bash': { generate: 'set -u; kustomize build "$1"' },
    },
  },
  'script-lines-joined': {
    forms: {
      tar: {
        installer: { image: 'registry.access.redhat.com/ubi9' },
        install:
          'cd /tools; curl -fsSLO https://example.com/helmfile.tar.gz; tar -xzf helmfile.tar.gz mv helmfile /tools/render',
      },
    },
  },
  'shell-syntax-error': {
    forms: {
      'a quote under sh': { generate: ['sh', '-c', 'helm template "shop .'] },
      'no fi': { generate: 'if true; then helm template .' },
    },
  },
  'utility-arguments-invalid': {
    forms: { 'an open bracket': { generate: ['sh', '-c', '[ -f Chart.yaml] || exit 1; helm template .'] } },
  },

  'discovery-matches-everything': {
    given: { source: {}, generate: ['helm', 'template', 'plugin-chart'] },
    observed: 'plugin sidecar failed',
  },
  'discovery-never-matches': {
    forms: {
      'no name': {
        spec: { discover: { find: { command: ['sh', '-c', 'test -f Chart.yaml'] } } },
        source: { plugin: {} },
      },
    },
  },
  'discovery-rule-shadowed': {
    rendersAnyway: 'the first rule matches',
    forms: {
      'only the second matches': {
        spec: { discover: { fileName: 'render.cue', find: { glob: '**/Chart.yaml' } } },
        source: { plugin: {} },
      },
    },
  },

  'variable-key-missing': {
    forms: {
      'a Secret': {
        sidecar: { env: [{ name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'TOKEN' } } }] },
        objects: [manifest('Secret', 'login', { stringData: { token: 'example' } })],
      },
    },
  },
  'variable-never-set': { rendersAnyway: 'helm passes over an empty --values' },
  'variable-not-provided': { rendersAnyway: 'helm ignores --version for a chart in the repository' },
  'variable-on-other-container': {
    given: NEEDS_A_DOMAIN,
    observed: 'domain is empty',
    forms: {
      'set -u': {
        generate: 'set -u; helm template . --set domain="$DOMAIN"',
        main: { env: [{ name: 'DOMAIN', value: 'example.com' }] },
      },
    },
  },
  'variable-prefix-mismatch': { observed: 'release name "": no name provided' },
  'variable-reference-empty': {
    given: { ...init('touch live.yaml'), generate: 'helm template . --values "$ARGOCD_ENV_VALUES_FILE"' },
  },
  'variable-unquoted': {
    given: application({ name: 'VALUES', value: 'values.yaml' }),
    rendersAnyway: 'it is a risk, and no failure',
  },

  'avp-arguments-invalid': NEEDS_VAULT_PLUGIN,
  'avp-file-missing': NEEDS_VAULT_PLUGIN,
  'avp-input-ignored': NEEDS_VAULT_PLUGIN,
  'avp-logs-secrets': NEEDS_VAULT_PLUGIN,
  'avp-secret-forbidden': NEEDS_VAULT_PLUGIN,
  'avp-secret-missing': NEEDS_VAULT_PLUGIN,
  'avp-setting-ignored': NEEDS_VAULT_PLUGIN,
  'avp-setting-invalid': NEEDS_VAULT_PLUGIN,
  'avp-setting-missing': NEEDS_VAULT_PLUGIN,
  'role-reads-every-secret': NEEDS_VAULT_PLUGIN,
  'role-resource-misspelt': NEEDS_VAULT_PLUGIN,
  'token-missing': {
    ...NEEDS_VAULT_PLUGIN,
    forms: {
      cat: {
        generate:
          'set -e; token=$(cat /var/run/secrets/kubernetes.io/serviceaccount/token); helm template . --set token="$token"',
      },
    },
  },
  'vault-address-unusable': NEEDS_VAULT_PLUGIN,
  'vault-mount-path-invalid': NEEDS_VAULT_PLUGIN,

  'placeholder-bypasses-plugin': NEEDS_VAULT_PLUGIN,
  'values-scheme-not-allowed': { notRun: { passing: 'it needs the helm-secrets plugin' } },

  'admin-password-mismatch': NEEDS_API_SERVER,
  'admin-password-race': NEEDS_API_SERVER,
  'plugin-in-use-removed': neither('it is about a change, which sidecars.e2e.ts makes'),
  'pod-runs-stale-plugin': neither('the examples are snapshots of a cluster, with times that cannot be applied'),
  'server-cannot-create-events': NEEDS_API_SERVER,
  'too-large': { rendersAnyway: 'the limit is one of cmp-guard, and not of Argo CD' },
};
