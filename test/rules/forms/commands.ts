import {
  argocdCm,
  bash,
  discover,
  exec,
  type Forms,
  init,
  passing,
  PRIVATE_IMAGE,
  READ_ONLY,
  script,
  secret,
  SERVER,
  sh,
  TOOLS_DIRECTORY,
} from './build.ts';

const TOOLBOX = { image: 'alpine/k8s:1.30.2' };
const CHARTS = 'https://charts.example.com/shop';
const LOGIN = `helm repo add shop ${CHARTS} --username reader --password "$ARGOCD_ENV_PASSWORD"`;

function registered(type = 'repository', url = CHARTS) {
  const metadata = { name: 'charts', namespace: 'argocd', labels: { 'argocd.argoproj.io/secret-type': type } };
  return { objects: [{ ...secret('charts', { url, username: 'reader', password: 'example' }), metadata }] };
}

export const COMMANDS: Forms = {
  'bash-syntax-under-sh': {
    error: {
      'a here-string': sh('helm template . -f - <<< "$ARGOCD_ENV_VALUES"'),
      'an array': sh('flags=(--include-crds)\nhelm template . "${flags[@]}"'),
      'a replacement': sh('helm template "${ARGOCD_APP_NAME//_/-}" .'),
      'the function keyword': sh('function render { kustomize build .; }\nrender'),
      'pipefail in an old image': sh('set -euo pipefail; kustomize build .', { version: 'v2.9.3' }),
      'pipefail as an option of sh': { generate: ['sh', '-o', 'pipefail', '-c', 'kustomize build'], version: 'v2.9.3' },
      'pipefail before || true': sh('set -o pipefail || true; kustomize build', { version: 'v2.9.3' }),
      'a trap for errors under set -e': sh("set -e; trap 'echo failed >&2' ERR; kustomize build ."),
      'source before &&': sh('source ./settings.env && kustomize build .'),
      'a mounted #!/bin/sh script': script('#!/bin/sh\nhelm template . -f <(env)\n'),
      'a bash script that is given to sh': script('#!/bin/bash\ncat <(kustomize build)\n', exec('sh /scripts/run.sh')),
      'a double bracket that decides discovery': discover('[[ -f Chart.yaml ]] && echo yes'),
    },
    warning: {
      'a double bracket in a condition': sh('if [[ -f a ]]; then cat a; else kustomize build .; fi'),
      'pipefail in a recent image': sh('set -o pipefail; kustomize build .'),
      'a plain Debian image': sh('cat <(cat a.yaml)', { image: 'debian:12' }),
      braces: sh('cat {a,b}.yaml'),
      '== in test': sh('if [ "$ARGOCD_ENV_MODE" == helm ]; then helm template .; else kustomize build; fi'),
      'an array under busybox': sh('files=(a.yaml b.yaml); cat "${files[@]}"', { image: 'alpine:3.20' }),
    },
    silent: {
      'a sh that root has linked to bash': sh('cat <(helm template .)', {
        sidecar: { command: ['sh', '-c', `ln -sf bash /bin/sh && exec ${SERVER}`], securityContext: { runAsUser: 0 } },
        main: { securityContext: { runAsUser: 0 } },
      }),
      'a link to bash that comes first on PATH': sh('cat <(helm template .)', {
        sidecar: { command: ['sh', '-c', `ln -s /bin/bash /tmp/sh && PATH=/tmp:$PATH exec ${SERVER}`] },
      }),
      'a shell that an archive brings': sh('cat <(helm template .)', {
        install: 'curl -fsSL https://example.com/bash.tgz | tar -xz -C /tools',
        mounts: [{ name: 'tools', mountPath: '/usr/local/bin/sh', subPath: 'bash' }],
      }),
      'an image whose sh is not known': sh('helm template . -f <(env)', { image: PRIVATE_IMAGE }),
      'pipefail from 3.2 on': sh('set -o pipefail; kustomize build .', { version: 'v3.2.0' }),
      'what busybox understands': sh('set -o pipefail; [[ -f a ]] && cat <(cat a)', { image: 'alpine:3.20' }),
      'pipefail behind command': sh('command set -o pipefail; kustomize build', { version: 'v2.9.3' }),
      'POSIX expansions': sh('helm template "${ARGOCD_APP_NAME#*_}" . --set a="${B:-c}" --set n=$((1 + 2))'),
      'bash syntax inside quotes': sh(`kustomize build . | sed 's/<(x)/[[y]]/'`),
      'bash started from sh': sh(`bash -c 'helm template . -f <(env)'`),
      'a script that asks env for bash': script('#!/usr/bin/env bash\nhelm template . -f <(env)\n'),
      'pipefail where it is to be had': sh('(set -o pipefail) 2>/dev/null && set -o pipefail; kustomize build', {
        version: 'v2.9.3',
      }),
      'a script that restarts itself under bash': script(
        '#!/bin/sh\n[ -n "$BASH_VERSION" ] || exec bash "$0" "$@"\nhelm template . -f <(env)\n',
      ),
    },
  },
  'command-needs-shell': {
    error: {
      'a pipe after find': discover(['find', '.', '-name', 'Chart.yaml', '|', 'grep', '.']),
      'a whole line': { generate: ['kustomize build .'] },
      'an assignment before the program': exec('MODE=live kustomize build'),
      'a pipe': exec('kustomize build . | envsubst'),
      '&&': init(['helm', 'dependency', 'build', '&&', 'helm', 'lint']),
      'a variable in the syntax of Kubernetes': exec('helm template $(ARGOCD_APP_NAME) .'),
      'a glob': exec('cat *.yaml'),
      'sh -c in one item': { generate: ['sh -c', 'kustomize build .'] },
      'a script with no -c': { generate: ['bash', 'kustomize build .'] },
      'a leading quote': { generate: ["'kustomize", 'build'] },
      'the arguments in one item': { generate: ['helm', 'template . --include-crds'] },
      'the arguments of kustomize in one item': { generate: ['kustomize', 'build .'] },
    },
    warning: { 'a variable in a value': exec('helm template . --namespace $ARGOCD_APP_NAMESPACE') },
    silent: {
      'the operators of find': { spec: { discover: { find: { command: ['find', '.', '-name', '*.cue'] } } } },
      'a value with a space': { generate: ['helm', 'template', '.', '--set', 'motto=a | b'] },
      'a script that gets a variable name': script('#!/bin/sh\neval "$1"\n', { generate: ['/scripts/run.sh', '$X'] }),
      'a shell behind env': { generate: ['env', 'A=b', 'sh', '-c', 'helm template "$ARGOCD_APP_NAME" .'] },
    },
  },
  'shell-script-split': {
    error: {
      'one word for each item': exec('bash -c kustomize build .'),
      'no script': exec('sh -c'),
      'one step for each item': { generate: ['sh', '-c', 'helm dependency build', 'helm template .'] },
    },
    warning: { 'a second step of init': init(['sh', '-c', 'helm repo update', 'helm dependency build']) },
    silent: {
      'arguments that the script reads': { generate: ['sh', '-c', 'kustomize build "$1"', 'sh', '.'] },
      'a name and an argument after a long script': {
        generate: ['sh', '-c', 'set -e\nkustomize build .', 'render', 'live'],
      },
      'a name for $0': { generate: ['sh', '-c', 'kustomize build .', '--'] },
      'the script after --': { generate: ['sh', '-c', '--', 'kustomize build .'] },
    },
  },
  'shell-syntax-error': {
    error: {
      'an if with no fi': bash('if [ -f a ]; then cat a; else kustomize build .'),
      'lines that YAML folded': bash('if [ -f a ] then cat a fi'),
      'a pipe at the end': sh('kustomize build . |'),
      'a pipe at the start of a line': sh('kustomize build .\n| cat'),
      'an open substitution': sh('helm template $(cat name .'),
      'in a mounted script': script('#!/bin/bash\nfor f in *.yaml; do cat "$f"\n'),
      'in an init container': { install: 'curl -fsSL -o /tools/a "https://example.com/a' },
    },
    silent: {
      'a script that is replaced by way of the parent directory': sh(
        'echo "if (" >run; cp render.sh ../shop/run; sh run',
      ),
      'a here-document': sh('cat <<EOF\nkind: ConfigMap\ndata: {a: "it\'s"}\nEOF'),
      'a case': sh('case "$ARGOCD_ENV_TOOL" in helm) helm template . ;; *) kustomize build ;; esac'),
      'a quote in a comment': sh("# don't cache\nkustomize build ."),
      'a loop with no list': sh('for f do cat "$f"; done; kustomize build'),
    },
  },
  'helm-arguments-invalid': {
    error: {
      'a name and --generate-name': exec('helm template --generate-name shop .'),
      'no chart': exec('helm template --include-crds'),
      'a third operand': bash('helm template shop . values.yaml'),
      'two names': bash('helm template shop . --name-template "$ARGOCD_APP_NAME"'),
      'a misspelt flag': exec('helm template . --include-crd'),
      'a key with no value': exec('helm template . --set a=b,c'),
      'a flag with no value': exec('helm template . --namespace'),
      'a name in single quotes': bash("helm template '$ARGOCD_APP_NAME' ."),
      'a name in upper case': exec('helm template Shop .'),
      'the chart before the name': bash('helm template . "$ARGOCD_APP_NAME"'),
      'a post-renderer path under Helm 4': exec('helm template . --post-renderer /bin/cat', { version: 'v3.5.1' }),
      'a misspelt subcommand': exec('helm templates .'),
      'a Helm plugin that only the repo-server has': exec('helm secrets template .', {
        main: { env: [{ name: 'HELM_PLUGINS', value: '/p' }] },
      }),
      'a flag and its value in one item': { generate: ['helm', 'template', '.', '--values live.yaml'] },
    },
    warning: {
      'a path before a variable that may be a flag': sh('helm template . "$ARGOCD_ENV_FLAG"'),
      'a flag that a later Helm may have': exec('helm template . --brand-new', { image: PRIVATE_IMAGE }),
      'a mistake in one branch': bash('if [ -f Chart.yaml ]; then helm template; else kustomize build; fi'),
    },
    silent: {
      'a release that is named after the directory': sh('helm template "${PWD##*/}" .'),
      'commas in a list and after a backslash': exec('helm template . --set a={b,c} --set d=e\\,f'),
      'hidden logging flags': exec('helm template . -v 6 --logtostderr'),
      'a variable that lowers its value': bash('declare -l N=SHOP; helm template "$N" .'),
      'a name that ((…)) changes': bash('N=A; ((N = 1)); helm template "$N" .'),
      'a name that let changes': bash('N=A; let N=1; helm template "$N" .'),
      'a name that $((…)) changes': bash('N=A; : $((N = 1)); helm template "$N" .'),
      'a name read in the last part of a pipe': bash('shopt -s lastpipe; N=A; echo a | read N; helm template "$N" .'),
      'the switch --release-name': bash('helm template --release-name "$ARGOCD_APP_NAME" .'),
      'operands that a variable may hold': bash('helm template $ARGOCD_ENV_ARGS'),
      'a variable that may be a flag': bash('helm template shop . $ARGOCD_ENV_FLAG values.yaml'),
      'another separator': sh('IFS=,; flags="--set,a=b c"; helm template . $flags'),
      'values on stdin': bash('echo "$ARGOCD_ENV_VALUES" | helm template . -f -'),
      'flags before the subcommand': exec('helm -n shop template shop .'),
      'a post-renderer path under Helm 3': exec('helm template . --post-renderer /bin/cat'),
      'a mounted Helm plugin': exec('helm secrets template .', {
        env: { HELM_PLUGINS: '/opt/tools/helm' },
        install: 'curl -fsSL https://example.com/a.tgz | tar xz -C /tools',
        mounts: [TOOLS_DIRECTORY],
      }),
      'a Helm plugin that init installs': {
        ...init('helm plugin install ./secrets'),
        ...exec('helm secrets template .'),
      },
      'a Helm plugin in a private image': exec('helm secrets template .', { image: PRIVATE_IMAGE }),
      'flags that a variable collects': bash('a=""; for f in *.yml; do a="$a -f $f"; done; helm template x . $a'),
    },
  },
  'kustomize-arguments-invalid': {
    error: {
      'two paths': exec('kustomize build base overlay'),
      'an old restrictor': exec('kustomize build --load_restrictor none'),
      'an old value': sh('kustomize build --load-restrictor=none .'),
      'a value after a switch': exec('kustomize build --enable-helm true .'),
      'a switch before build': exec('kustomize --enable-helm build .'),
      'a misspelt subcommand': exec('kustomize biuld .'),
      'a subcommand of another tool': exec('kustomize template .'),
      'buildOptions with an old value': argocdCm({ 'kustomize.buildOptions': '--load-restrictor none' }),
      'buildOptions with a misspelling': argocdCm({ 'kustomize.buildOptions': '--enable-helms' }),
    },
    warning: {
      'an image that may have version 3': exec('kustomize build --enable_alpha_plugins', { image: PRIVATE_IMAGE }),
    },
    silent: {
      'no path': exec('kustomize build'),
      'two switches before build': exec('kustomize --enable-alpha-plugins --enable-helm build .'),
      'sound buildOptions': argocdCm({
        'kustomize.buildOptions': '--enable-helm --load-restrictor LoadRestrictionsNone',
      }),
      'a download of version 3': exec('kustomize build --enable_alpha_plugins', {
        tools: ['kustomize'],
        install: 'curl -fsSLo /tools/kustomize https://example.com/v3.8.7/kustomize\nchmod +x /tools/kustomize',
      }),
    },
  },
  'helm-command-unusable': {
    warning: {
      'a wrapper that only the sidecar mounts': script(
        '#!/bin/sh\nkustomize build\n',
        argocdCm({ 'kustomize.buildOptions': '--enable-helm --helm-command=/scripts/run.sh' }),
      ),
    },
    silent: { "the image's helm": argocdCm({ 'kustomize.buildOptions': '--enable-helm --helm-command helm' }) },
  },
  'build-options-not-inherited': {
    warning: {
      'a plugin that discovery chooses': argocdCm(
        { 'kustomize.buildOptions': '--enable-alpha-plugins' },
        { spec: { discover: { fileName: 'kustomization.yaml' } } },
      ),
    },
    silent: {
      'flags that a variable may add': argocdCm(
        { 'kustomize.buildOptions': '--enable-helm' },
        sh('kustomize build $ARGOCD_ENV_FLAGS'),
      ),
      'a patched chart': argocdCm(
        { 'kustomize.buildOptions': '--enable-helm' },
        sh('helm template . > all.yaml && kustomize build'),
      ),
    },
  },
  'helm-command-unused': {
    warning: {
      'a path in a variable': sh('kustomize build --helm-command helm "$ARGOCD_ENV_DIR"'),
      'in a script': sh('kustomize build --helm-command=helm .'),
      'in buildOptions': argocdCm({ 'kustomize.buildOptions': '--helm-command helm' }),
    },
    silent: { 'flags that a variable may add': sh('kustomize build --helm-command helm $ARGOCD_ENV_FLAGS') },
  },
  'helm-home-not-writable': {
    warning: {
      'the home that the helmfile image gives to root': exec('helmfile template', {
        image: 'ghcr.io/helmfile/helmfile:v1.1.0',
      }),
      'a read-only root': init('helm dependency update', { sidecar: READ_ONLY }),
      'a repository with only a cache': init('helm repo add a https://a.example.com', {
        ...TOOLBOX,
        env: { HELM_CACHE_HOME: '/tmp/cache' },
      }),
      'a remote chart': exec('helm template a --repo https://a.example.com', TOOLBOX),
      'a pull': init('helm pull a --repo https://a.example.com --untar', TOOLBOX),
      "the repo-server's directory, not mounted": init('helm dep build', {
        env: { HELM_CACHE_HOME: '/helm-working-dir' },
      }),
      'an unknown image with a read-only root': init('helm dep up', { image: PRIVATE_IMAGE, sidecar: READ_ONLY }),
      'helmfile with a read-only root': exec('helmfile template', { tools: ['helmfile'], sidecar: READ_ONLY }),
    },
    silent: {
      'the official image': init('helm dependency build'),
      'HOME in the script': init('export HOME=/tmp; helm dependency build', TOOLBOX),
      'XDG variables': init('helm dependency build', { ...TOOLBOX, env: { XDG_CACHE_HOME: '/tmp/cache' } }),
      'a local chart': exec('helm template .', TOOLBOX),
    },
  },
  'script-lines-joined': {
    warning: {
      'after tar': { install: 'curl -fsSL https://example.com/a.tgz | tar -xz -C /tmp mv /tmp/ytt /tools' },
      'after mkdir': init('mkdir -p charts cd charts'),
    },
    silent: { 'a file of that name': init('chmod +x bin/mv && cp a.yaml echo') },
  },
  'chart-credentials-unreachable': {
    warning: {
      'a repository that is added with no password': sh(
        `helm repo add shop ${CHARTS}/ >&2 && helm template shop/api`,
        registered(),
      ),
      'a template of credentials for the host': exec(
        `helm template api --repo ${CHARTS}`,
        registered('repo-creds', 'https://charts.example.com'),
      ),
      'a URL that an Application passes': sh('helm template api --repo "$ARGOCD_ENV_REPO"', {
        ...registered(),
        ...passing({ REPO: CHARTS }),
      }),
      'a login that kustomize does not see': sh(`${LOGIN} >&2 && kustomize build --enable-helm`),
    },
    silent: {
      'no Secret': exec(`helm template api --repo ${CHARTS}`),
      'a URL that only starts alike': exec(`helm template api --repo ${CHARTS}-public`, registered()),
      'a Secret that Argo CD does not read': exec(`helm template api --repo ${CHARTS}`, registered('other')),
      'a login before the pull': sh(`${LOGIN} >&2 && helm template shop/api`, registered()),
      'flags in a variable': sh(`helm template api --repo ${CHARTS} $ARGOCD_ENV_FLAGS`, registered()),
      'a helm command of its own': sh(`${LOGIN} >&2 && kustomize build --enable-helm --helm-command ./helm.sh`),
    },
  },
};
