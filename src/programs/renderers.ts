import { COMPONENTS } from '../model/argocd/workload.ts';
import type { Effect, Output, Program } from '../model/knowledge.ts';
import type { Call } from '../model/run/call.ts';
import { CHATTER, DATA, fill, hasOutputFlag, MANIFESTS, POSSIBLE_CHATTER, SILENT, words } from './basics.ts';

function has({ args }: Call, ...wanted: string[]): boolean {
  return args.some(({ text }) => wanted.includes(text));
}

/** A tool that renders manifests, and by itself writes only into the repository's copy and its own caches. */
function renderer(names: string, prints: (call: Call) => Output | undefined): Program {
  return {
    names: words(names),
    writes: (call) => (hasOutputFlag(call) ? undefined : has(call, 'version', '--version') ? [] : [fill('.')]),
    prints,
    operands: () => [],
  };
}

function helmfileOutput(call: Call): Output | undefined {
  if (has(call, 'template'))
    return call.args.some(({ text }) => text.startsWith('--output-dir')) ? POSSIBLE_CHATTER : MANIFESTS;
  return has(call, 'sync', 'apply', 'diff', 'list', 'lint') ? POSSIBLE_CHATTER : undefined;
}

function tankaOutput(call: Call): Output | undefined {
  if (!has(call, 'show')) return undefined;
  const allowed = call.args.some(({ text, splits }) => splits || text.startsWith('--dangerous-allow-redirect'));
  return allowed || call.scope.get('TANKA_DANGEROUS_ALLOW_REDIRECT') !== undefined ? MANIFESTS : POSSIBLE_CHATTER;
}

/** A system's package manager writes into the system, and leaves the pod's volumes alone. */
function packageWrites(call: Call): Effect[] | undefined {
  const elsewhere = call.args.some(({ text }) => /^-(?:[pd]$|-download|-\w*root)/.test(text));
  return has(call, 'install', 'add', 'update', 'upgrade') && !elsewhere
    ? words('/usr /bin /sbin /lib /etc /var/lib').map(fill)
    : undefined;
}

function installerOutput(call: Call): Output | undefined {
  return has(call, 'install', 'ci', 'add') && !has(call, '-q', '--quiet', '--silent', '-s')
    ? POSSIBLE_CHATTER
    : undefined;
}

export const renderers: readonly Program[] = [
  renderer('helmfile', helmfileOutput),
  renderer('tk', tankaOutput),
  renderer('ytt kbld jsonnet cue kcl timoni', () => DATA),
  renderer('jb', () => undefined),
  renderer('cdk8s', (call) => (has(call, 'synth') && !has(call, '-p', '--stdout') ? POSSIBLE_CHATTER : undefined)),
  { names: ['sops'], prints: () => DATA, operands: () => [] },
  {
    names: ['kubectl', 'oc'],
    asks: true,
    writes: (call) => (has(call, 'cp', 'config') || (has(call, 'kustomize') && hasOutputFlag(call)) ? undefined : []),
    prints: (call) =>
      call.args[0]?.text === 'kustomize'
        ? MANIFESTS
        : has(call, 'apply', 'create') && !hasOutputFlag(call)
          ? POSSIBLE_CHATTER
          : DATA,
    operands: () => [],
  },
  { names: words('npm yarn pnpm pip pip3'), prints: installerOutput },
  {
    names: words('apk apt apt-get yum dnf microdnf'),
    prints: installerOutput,
    writes: packageWrites,
  },
  {
    names: ['git'],
    asks: true,
    prints: (call) =>
      has(call, '--version')
        ? CHATTER
        : has(call, 'pull', 'status', 'log', 'rev-parse') && !has(call, '-q', '--quiet')
          ? POSSIBLE_CHATTER
          : undefined,
  },
  { names: COMPONENTS, ...SILENT },
];
