import { configMount, definitionText, type Fixture, sidecarOf } from '../../../src/rules/examples/fixture.ts';
import { bash, discover, dynamic, exec, type Forms, init, passing, PRIVATE_IMAGE, script, sh } from './build.ts';

const PRUNING = { ...passing(), application: { syncPolicy: { automated: { prune: true, allowEmpty: true } } } };
const DISPATCHER = '#!/bin/sh\ncase "$1" in\n  init | prepare) echo preparing ;;\n  *) kustomize build ;;\nesac\n';
const twoPlugins = (fileName: string): Fixture => ({
  spec: { discover: { fileName: 'Chart.yaml' } },
  files: {
    'charts.yaml': definitionText('charts', {
      discover: { fileName },
      generate: { command: ['helm', 'template', '.'] },
    }),
  },
  containers: [
    sidecarOf({ without: ['config', 'tmp'], mounts: [configMount('charts.yaml')], sidecar: { name: 'charts' } }),
  ],
});
const rules = (rule: object) => ({ spec: { discover: rule } });

export const OUTPUT: Forms = {
  'output-not-manifests': {
    error: {
      pushd: bash('pushd base && kustomize build .'),
      'a change back to the last directory': sh('cd chart && cd - && helm template .'),
      'a sentence with a colon before helm': sh('echo "Rendering for: $ARGOCD_APP_NAMESPACE"; helm template .'),
      'the environment': sh('printenv; helm template .'),
      'helm repo update': sh('helm repo update && helm template .'),
      'a message with a variable': sh('echo "Rendering $ARGOCD_APP_NAME now"; helm template .'),
      printf: bash("printf 'building %s\\n' overlay\nkustomize build ."),
      'a message after the manifests': sh('kustomize build . && echo done'),
      'a message in a function': bash('log() { echo "$1"; }\nlog starting\nkustomize build .'),
      'a mounted script': script('#!/bin/sh\nset -e\necho "==> build"\nkustomize build .\n'),
      'the branch that its argument chooses': script(DISPATCHER, exec('/scripts/run.sh init')),
      'a version': sh('helm version; helm template .'),
      'a long listing': sh('ls -la; kustomize build .'),
      'the path of a program': sh('which helm && helm template .'),
      pwd: sh('pwd; kustomize build .'),
      'bare kustomize': exec('kustomize'),
      'a dry run of an install': exec('helm install shop . --dry-run'),
      'a JSON array': { generate: ['echo', '[{"kind": "ConfigMap"}]'] },
      'an object with no kind': sh(`echo '{"name": "shop"}'`),
      'a list with a variable in it': sh('echo "[{\\"kind\\": \\"$ARGOCD_ENV_KIND\\"}]"'),
      'a here-document with no kind': sh('cat <<EOF\nname: shop\nEOF'),
      'a labelled message before helm': sh('echo "app: $ARGOCD_APP_NAME"; helm template .'),
    },
    warning: {
      'a quiet lint, which prints only what it finds': sh('helm lint --quiet . && helm template .'),
      'a message through tee': sh('helm version | tee /tmp/log; helm template .'),
      'a tagged log line': sh('echo "[cmp] starting"; helm template .'),
      'a here-document that is no YAML': sh('cat <<E\nkind: a\n  name: b\nE'),
      'stderr in the stream': sh('helm template . 2>&1'),
      'two renders with no separator': sh('kustomize build a && kustomize build b'),
      'kubectl apply': sh('kustomize build | kubectl apply -f -', { tools: ['kubectl'] }),
      'dependencies that may be fetched': sh('helm dependency build && helm template .'),
      'a message in a branch': sh('if [ -f a ]; then echo found it; fi; kustomize build .'),
      'file names': sh("find . -name '*.yaml'"),
      'the values of a chart': exec('helm show values .'),
      'a package install': sh('npm install && kustomize build', { image: PRIVATE_IMAGE }),
    },
    silent: {
      'an arm for another phase, after an unseen file is sourced': script(
        `#!/bin/sh\n. ./env.sh\ncase "$1" in\n  discover) echo found a chart ;;\n  *) helm template . ;;\nesac\n`,
      ),
      'a silenced pushd': bash('pushd base >/dev/null && kustomize build .'),
      'helm, which starts with a separator': sh('kustomize build a && helm template b'),
      'a message on stderr': sh('echo start 1>&2; helm repo update >/dev/null; helm template .'),
      'a group on stderr': sh('{ helm repo update; helm dependency build; } >&2; helm template .'),
      'a function that logs to stderr': bash('log() { echo "$*" >&2; }; log start; kustomize build'),
      'separators and comments': sh('kustomize build a; echo ---; echo "# b"; echo; kustomize build b'),
      'a manifest in pieces': sh('echo "kind: ConfigMap"; echo "apiVersion: v1"; echo "immutable: true"'),
      'a manifest that starts with another field': sh('echo "immutable: true"; cat base.yaml'),
      'a message before a failure': sh('[ -f Chart.yaml ] || { echo no chart; exit 1; }; helm template .'),
      'two messages before a failure': sh('if [ ! -f a ]; then echo no a; echo see docs; exit 1; fi; cat a'),
      'an echo into a pipe': sh('echo "$ARGOCD_ENV_VALUES" | helm template . -f -'),
      'a substitution': sh('name=$(echo shop); helm template "$name" .'),
      'stdout moved for a while': sh('exec 3>&1 1>&2; echo start; kustomize build . >&3'),
      'a branch of a case for another job': script(DISPATCHER, exec('/scripts/run.sh generate')),
      'a branch of an if for another job': script(
        '#!/bin/sh\nif [ "$1" = init ]; then echo preparing; else kustomize build; fi',
        exec('/scripts/run.sh generate'),
      ),
      'a directive': sh('echo "%YAML 1.1"; echo ---; kustomize build'),
      'chatter in init': init('echo start; helm repo update'),
      'files that find prints': sh("find . -name '*.yaml' -exec cat {} +"),
      'a hidden check for a program': sh('command -v helm >/dev/null && helm template .'),
      'lines that echo breaks': sh('echo "apiVersion: \\"v1\\"\\nkind: \\"Secret\\""'),
      'a here-document with a kind': sh('cat <<EOF\napiVersion: v1\nkind: ConfigMap\nEOF'),
    },
  },
  'generate-prints-nothing': {
    error: {
      'kustomize -o': exec('kustomize build . -o out.yaml'),
      'helm into a file': sh('helm template . > out.yaml'),
      'two steps into files': sh('helm template . > all.yaml && kustomize build . > out.yaml'),
    },
    warning: { 'a plugin that does nothing': exec('true'), 'manifests on stderr': sh('kustomize build . >&2') },
    silent: {
      'stderr that leads to stdout': sh('{ helm template . >&2; } 2>&1'),
      'a file that the next step reads': sh('helm template . > all.yaml && kustomize build'),
      tee: sh('kustomize build | tee out.yaml'),
      '/dev/stdout': sh('kustomize build > /dev/stdout'),
      'an unknown program': exec('render', { image: PRIVATE_IMAGE }),
    },
  },
  'parameters-not-json': {
    warning: {
      YAML: dynamic("echo '- name: tag'"),
      nothing: dynamic(['true']),
      'a message first': dynamic("echo reading; echo '[]'"),
    },
    silent: { 'an empty list': dynamic("echo '[]'"), 'a file': dynamic('cat parameters.json') },
  },
  'failure-swallowed': {
    info: {
      'true by its path': init('helm dependency build || /bin/true'),
      'a download in an init container': { install: 'wget -P /tools https://example.com/ytt || true' },
      '|| :': init('helm repo update || :'),
      '|| exit 0': init('helm dependency build || exit 0'),
      '|| echo': init('helm dependency build 2>/dev/null || echo skipped'),
      'exit 0 at the end': init('helm dependency build; exit 0'),
      'no set -e': init('helm repo update\nhelm dependency build'),
      'a render': sh('kustomize build . || true'),
      'a submodule': init('git submodule update --init || true'),
      'an install': init('npm ci || true', { image: PRIVATE_IMAGE }),
    },
    silent: {
      'set -e': init('set -e\nhelm repo update\nhelm dependency build'),
      'sh -e': init(['sh', '-ec', 'helm repo update; helm dependency build']),
      'a clean-up': init('rm Chart.lock || true'),
      'a second way': init('helm dependency build || helm dependency update'),
    },
  },
  'pipe-hides-failure': {
    warning: { 'an Application that prunes, and may be empty': sh('kustomize build | cat', PRUNING) },
    info: {
      'an Application that prunes, but never all of itself': sh('kustomize build | cat', {
        ...passing(),
        application: { syncPolicy: { automated: { prune: true } } },
      }),
      'a render that is kept in a variable': sh('set -e; all=$(helm template . | sed s/a/b/); echo "$all"'),
      'set -e alone': bash('set -e; helm template . | cat'),
      'a mounted script': script('#!/bin/bash\nkustomize build | cat\n'),
      'an Application that does not prune': sh('kustomize build | cat', passing()),
    },
    silent: {
      'a value that is cut from a file': sh('name=$(awk /name/ Chart.yaml | cut -c7-); helm template "$name" .'),
      'pipefail as an option': { generate: ['bash', '-eo', 'pipefail', '-c', 'kustomize build | cat'], ...PRUNING },
      'an echo into the renderer': sh('echo a: b | helm template . -f -', PRUNING),
    },
  },
  'discovery-matches-everything': {
    warning: {
      'the first of all files': discover('find . -type f | head -n 1'),
      'a count that may be 0': discover('grep -c avp app.yaml || true'),
      'a printed status': discover('test -f Chart.yaml; echo $?'),
      'an error message': discover('ls Chart.yaml 2>&1 || true'),
      'a star': rules({ fileName: '*' }),
      'a recursive star': rules({ find: { glob: '**/*' } }),
      'a bare find': discover(['find', '.']),
      'a count': discover('find . -name Chart.yaml | wc -l'),
      'an answer either way': discover('if [ -f a ]; then echo true; else echo false; fi'),
      'an answer after ||': discover('test -f a && echo yes || echo no'),
      'a test that nothing heeds': discover('test -f Chart.yaml; echo found'),

      'a find that nothing heeds': discover('find . -name Chart.yaml && echo found'),
      'a listing': discover(['ls']),
    },
    info: {
      'find before another test': discover('find . -name Chart.yaml && grep -l avp values.yaml'),
      'any YAML file': rules({ fileName: './*.yaml' }),
      'a find for any YAML file': discover(['find', '.', '-name', '*.yaml']),
      'finds joined with &&': discover('find . -name a.cue && find . -name b.cue'),
    },
    silent: {
      'the first file of a name': discover('find . -name Chart.yaml | head -n 1'),
      'a count that fails at 0': discover('grep -c avp app.yaml'),
      'a test': discover('[ -f Chart.yaml ] && echo found'),
      'a test under set -e': discover('set -e; test -f Chart.yaml; echo found'),
      'an early exit': discover('[ -f a ] || exit 0; echo found'),
      'an early failure': discover('if [ ! -f a ]; then exit 1; fi; echo found'),
      'a variable': discover('echo $ARGOCD_ENV_USE'),
      'a failure with a message': discover('if [ -f a ]; then echo yes; else echo no; exit 1; fi'),
      'a failure in the first branch': discover('if [ -z "$ARGOCD_ENV_USE" ]; then exit 1; else echo yes; fi'),
      'a failure with a message in the first branch': discover(
        'if [ ! -f a ]; then echo no; exit 1; else echo yes; fi',
      ),
      'silence in the first branch': discover('if [ ! -f a ]; then exit 0; else echo yes; fi'),
      'an answer only after ||': discover('test ! -f a || echo yes'),
      'an empty answer': discover('if [ -f a ]; then echo yes; else echo; fi'),
      'a filter': discover("find . -name '*.yaml' | grep secret"),
    },
  },
  'discovery-never-matches': {
    error: {
      'a quiet grep behind xargs': discover('find . -name "*.yaml" | xargs grep -q avp'),
      'builtins that only set': discover('set -e; export A=1; cd .; test -f a'),
      'a quiet grep': discover("grep -rq '<path:' ."),
      'test with no shell': discover(['test', '-f', 'Chart.yaml']),
      'an exit status': discover('if [ -f a ]; then exit 0; else exit 1; fi'),
      'output thrown away': discover('ls Chart.yaml > /dev/null'),
      'output on stderr': discover('[ -f a ] && echo found >&2'),
      'a quiet grep after find': discover('find . -name Chart.yaml | grep -q .'),
      'quotes that no shell removes': discover(['find', '.', '-name', "'Chart.yaml'"]),
      'a path as a name': discover('find . -name base/kustomization.yaml'),
      braces: rules({ fileName: '*.{yaml,yml}' }),
    },
    warning: {
      'a regular expression': rules({ find: { glob: '.*\\.cue' } }),
      'a recursive fileName': rules({ fileName: '**/Chart.yaml' }),
    },
    silent: {
      'a trace on stdout': discover('exec 2>&1; set -x; test -f a'),
      ...Object.fromEntries(
        ['set', 'export', 'export -p', 'cd -', 'ulimit -n'].map((builtin) => [
          `what ${builtin} prints`,
          discover(`cd app && ${builtin}`),
        ]),
      ),
      'an error message as the output': discover('helm lint . 2>&1 >/dev/null'),
      'stderr moved by exec': discover('exec 2>&1; test -f a && echo found >&2'),
      '-q as a pattern': discover('grep -e -q flags.txt'),
      'grep -l': discover("grep -rl '<path:' ."),
      'find -print -quit': discover('find . -name Chart.yaml -print -quit'),
      'a quiet grep that decides a print': discover('find . -type f -exec grep -q sops {} \\; -print'),
      'braces in a glob': rules({ find: { glob: '**/*.{cue,star}' } }),
      'a character class': rules({ fileName: '[Kk]ustomization.yaml' }),
    },
  },
  'discovery-rule-shadowed': {
    warning: {
      'the rule of another plugin': twoPlugins('./Chart.yaml'),
      'a glob and a command': rules({ find: { glob: '**/a.cue', command: ['find', '.', '-name', 'b'] } }),
    },
    silent: {
      'two plugins with rules of their own': twoPlugins('helmfile.yaml'),
      'an empty fileName': rules({ fileName: '', find: { glob: '**/a.cue', command: [] } }),
    },
  },
};
